"""`config.logging` and `config.tracing`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, PlainValidator, model_validator

from stack.gateway.expressions import Cel
from stack.gateway.schema import Section, Url
from stack.support.tracing import OTLP_GRPC_PORT

Level = Annotated[
    Literal["trace", "debug", "info", "warn", "error"], BeforeValidator(lambda level: str(level).lower())
]


class LogFields(Section):
    add: dict[str, Cel] = {}
    remove: list[str] = []


class Logging(Section):
    unsupported = "database"
    format: Literal["text", "json"] = "text"
    level: Level = "info"
    filter: Cel | None = None
    fields: LogFields = LogFields()


def _share(value: object) -> float:
    text = str(value).lower()
    try:
        share = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("should be true, false or a number from 0 to 1")
    return share


Share = Annotated[float, PlainValidator(_share)]


class Tracing(Section):
    unsupported = "headers fields path"
    otlp_endpoint: Url
    otlp_protocol: Literal["grpc", "http"] = "grpc"
    random_sampling: Share = 0  # The share of the requests without a trace that get one.
    client_sampling: Share = 1  # The share of the requests with a trace that are recorded.

    @model_validator(mode="after")
    def _can_export(self) -> Self:
        if self.otlp_protocol == "grpc" and self.otlp_endpoint.port != OTLP_GRPC_PORT:
            raise ValueError(
                f"write `otlpProtocol: http` to reach a collector, or use port {OTLP_GRPC_PORT} "
                "to keep the spans in the stack: the lab's gateway does not speak gRPC"
            )
        return self
