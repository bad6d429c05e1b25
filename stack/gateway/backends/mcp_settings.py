"""The keys of an `mcp` backend."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from stack.gateway.schema import Section, Url

_LABEL = re.compile("[a-z0-9]([a-z0-9-]*[a-z0-9])?")


def _as_one_url(server: Any) -> Any:
    match server:
        case {"host": str(host), "port": int(port), "path": str(path), **others}:
            return {"host": f"http://{host}:{port}{path}", **others}
        case {"host": str(url), **others}:  # agentgateway drops the query of a URL, though not of a `path`.
            return {"host": url.partition("?")[0], **others}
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
        if len(name) > 253 or not all(_LABEL.fullmatch(label) for label in name.split(".")):
            raise ValueError(
                "should be a name without `_`, which separates a target from its tool's name. "
                "Use lower-case letters and digits, with `-` or `.` between them"
            )
        return name


class McpSettings(Section):
    targets: Annotated[list[TargetSettings], Field(min_length=1)]
    failure_mode: Literal["failClosed", "failOpen"] = "failClosed"
    stateful_mode: Literal["stateful", "stateless"] = "stateful"
    prefix_mode: Literal["conditional", "always", "never"] = "conditional"

    @property
    def lone_target(self) -> str | None:
        """The target that gets every call, under the names that it chose itself."""
        return self.targets[0].name if len(self.targets) == 1 and self.prefix_mode != "always" else None

    @property
    def is_unprefixed(self) -> bool:
        """Whether a tool's name could belong to any of several targets."""
        return len(self.targets) > 1 and self.prefix_mode == "never"

    @field_validator("targets")
    @classmethod
    def _names_are_unique(cls, targets: list[TargetSettings]) -> list[TargetSettings]:
        if len({target.name for target in targets}) < len(targets):
            raise ValueError("two targets have the same name")
        return targets
