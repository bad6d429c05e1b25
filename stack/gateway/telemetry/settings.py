"""`config.logging`, `config.tracing` and `frontendPolicies`."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, PlainValidator, model_validator

from stack.gateway.expressions import Cel
from stack.gateway.problems import InvalidConfig
from stack.gateway.schema import Section, Url
from stack.support.tracing import OTLP_GRPC_PORT

Level = Annotated[
    Literal["trace", "debug", "info", "warn", "error", "off"],
    BeforeValidator(lambda level: str(level).lower()),
]


class LogFields(Section):
    add: dict[str, Cel] = {}
    remove: list[str] = []


class AccessLogPolicy(LogFields):
    unsupported = "otlp database"
    filter: Cel | None = None


class FrontendPolicies(Section):
    """Unlike `config`, these change at a reload."""

    unsupported = "http tls tcp networkAuthorization proxyProtocol proxy connect tracing"
    access_log: AccessLogPolicy | None = None
    logging: AccessLogPolicy | None = None  # Another name for `accessLog`.

    @model_validator(mode="after")
    def _one_name(self) -> Self:
        if len(self.model_fields_set) > 1:
            raise ValueError("`logging` is another name for `accessLog`; keep one of them")
        return self


class Logging(Section):
    unsupported = "database"
    format: Literal["text", "json"] = "text"
    level: Level = "info"
    filter: Cel | None = None
    fields: LogFields = LogFields()

    def policy(self, frontend: FrontendPolicies) -> AccessLogPolicy:
        """`filter` and `fields` are the older way to write an `accessLog`. Only one way may be in use."""
        newer = frontend.access_log or frontend.logging
        if newer and (self.filter or self.fields.add or self.fields.remove):
            problem = (
                "cannot be used together with `filter` or `fields` in `config.logging`; "
                "move those here, and restart a gateway that was started with them"
            )
            place = ("frontendPolicies", "accessLog" if frontend.access_log else "logging")
            raise InvalidConfig([(place, problem)])
        return newer or AccessLogPolicy.model_construct(filter=self.filter, **dict(self.fields))


def _share(value: object) -> float:
    """agentgateway reads text as CEL, in which `True` is only an unknown name."""
    if isinstance(value, str) and re.fullmatch(r"true|false|[01](\.[0-9]+)?", value):
        value = float({"true": "1", "false": "0"}.get(value, value))
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError("should be true, false or a number from 0 to 1")
    return float(value)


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
