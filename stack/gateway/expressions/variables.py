"""What an expression can read of a request."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from stack.gateway.exchange import Exchange, Headers
from stack.gateway.expressions.functions import WHITE_SPACE
from stack.gateway.expressions.values import RANGES, Missing, Uint, View

_NAMED = dict.fromkeys(("name", "target"))
# A record has more fields in agentgateway than here. So an expression must name the field that it reads.
RECORDS: dict[str, dict[str, Any]] = {
    "request": dict.fromkeys(("method", "scheme", "host", "path", "pathAndQuery", "uri", "headers")),
    "source": dict.fromkeys(("address", "port")),
    "response": dict.fromkeys(("code",)),
    "mcp": {"tool": _NAMED, "prompt": _NAMED, "resource": _NAMED},
    "llm": dict.fromkeys(("provider", "streaming", "requestModel", "responseModel"))
    | dict.fromkeys(("inputTokens", "outputTokens", "totalTokens")),
}
UNSUPPORTED = {
    "basicAuth",
    "destination",
    "env",
    "extauthz",
    "extproc",
    "llmRequest",
    "mcpGuardrails",
    "metadata",
    "proxy",
}


class Text(View):
    """Text that agentgateway keeps in an object of its own. `join()` refuses it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def whole(self) -> str:
        return self._text


_SECRET = Text("<redacted>")


class Json(View):
    """A list or an object from JSON. A number read as its field is an int; read as part of it, a uint."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def field(self, name: str) -> Any:
        if not isinstance(self._data, dict) or name not in self._data:
            raise Missing
        value = self._data[name]
        return Json(value) if isinstance(value, dict | list) else _from_json(value, (int, Uint))

    def whole(self) -> Any:
        return _from_json(self._data, (Uint, int))


def _from_json(value: Any, integers: tuple[type, ...]) -> Any:
    if type(value) is int:
        kind = next((kind for kind in integers if value in RANGES[kind]), None)
        return kind(value) if kind else float(Decimal(value))  # `float(value)` could overflow.
    if isinstance(value, list):
        return [_from_json(item, integers) for item in value]
    if isinstance(value, dict):
        return {str(key): _from_json(item, integers) for key, item in value.items()}
    return value if value is None or isinstance(value, str | bool | float) else str(value)


class Claims(Json):
    def field(self, name: str) -> Any:
        return _SECRET if name == "rawToken" else super().field(name)


class KeyMetadata(Json):
    def field(self, name: str) -> Any:
        return _SECRET if name == "key" else super().field(name)

    def whole(self) -> Any:
        return {name: self.field(name) for name in self._data}


Shape = Callable[[list[str]], Any]
# `request.headers.raw()` and its relatives choose what a header's values look like.
HEADER_SHAPES: dict[str, Shape] = {
    "raw": list,
    "join": ",".join,
    "split": lambda values: [part.strip(WHITE_SPACE) for part in ",".join(values).split(",")],
}


def _text_or_list(values: list[str]) -> Any:
    return values[0] if len(values) == 1 else values


class HeaderView(View):
    def __init__(self, headers: Headers, shape: Shape = _text_or_list) -> None:
        self.headers = headers
        self._shape = shape

    def field(self, name: str) -> Any:
        if not name.isascii() or name not in self.headers:
            raise Missing
        return self._shape(self.headers.getall(name))

    def whole(self) -> dict[str, Any]:
        return {name.lower(): self.field(name) for name in self.headers}


def _headers(exchange: Exchange) -> Headers:
    if not exchange.expect:
        return exchange.headers
    return Headers([*exchange.headers.items(), *(("expect", value) for value in exchange.expect)])


def first_header(exchange: Exchange, name: str) -> str:
    """`request.headers["name"]` is a special case: the first value only, and only if it is ASCII."""
    value = _headers(exchange).get(name) if name.isascii() else None
    if value is None or not value.isascii():
        raise Missing
    return value


class Request(View):
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    def field(self, name: str) -> Any:
        exchange = self._exchange
        match name:
            case "headers":
                return HeaderView(_headers(exchange))
            case "host":
                return exchange.authority
            case "pathAndQuery":
                return Text(exchange.with_query(exchange.path))
            case "uri":
                return Text(f"{exchange.scheme}://{exchange.authority}{exchange.with_query(exchange.path)}")
        return getattr(exchange, name)

    def whole(self) -> dict[str, Any]:
        return {name: self.field(name) for name in RECORDS["request"]}


def _record(fields: dict[str, Any]) -> dict[str, Any]:
    """Ports, statuses and counts of tokens are uints."""
    return {name: Uint(value) if type(value) is int else value for name, value in fields.items()}


_WRAPPERS: dict[str, Callable[[Any], Any]] = {"jwt": Claims, "apiKey": KeyMetadata, "backend": Json}
NAMES = RECORDS.keys() | _WRAPPERS.keys()


def read(name: str, exchange: Exchange, extra: dict[str, Any]) -> Any:
    """A variable that this request does not have, such as `jwt` with no token, is null."""
    if name == "request":
        return Request(exchange)
    if name == "source":
        return _record({"address": exchange.source[0], "port": exchange.source[1]})
    value = extra[name] if name in extra else exchange.variables.get(name)
    return None if value is None else _WRAPPERS.get(name, _record)(value)
