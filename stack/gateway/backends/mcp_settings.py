"""The keys of an `mcp` backend."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from stack.gateway.schema import Section, Url


def _as_one_url(server: Any) -> Any:
    match server:
        case {"host": str(host), "port": int(port), "path": str(path), **others}:
            return {"host": f"http://{host}:{port}{path}", **others}
    return server


class McpServer(Section):
    unsupported = "backend"
    host: Url


class TargetSettings(Section):
    unsupported = "sse stdio openapi policies"
    name: str
    mcp: Annotated[McpServer, BeforeValidator(_as_one_url)]

    @field_validator("name")
    @classmethod
    def _can_be_a_prefix(cls, name: str) -> str:
        if "_" in name or not name.isprintable() or not name:
            raise ValueError("should be a name without `_`, which separates a target from its tool's name")
        return name


class McpSettings(Section):
    targets: Annotated[list[TargetSettings], Field(min_length=1)]
    failure_mode: Literal["failClosed", "failOpen"] = "failClosed"
    stateful_mode: Literal["stateful", "stateless"] = "stateful"
    prefix_mode: Literal["conditional", "always", "never"] = "conditional"

    @field_validator("targets")
    @classmethod
    def _names_are_unique(cls, targets: list[TargetSettings]) -> list[TargetSettings]:
        if len({target.name for target in targets}) < len(targets):
            raise ValueError("two targets have the same name")
        return targets
