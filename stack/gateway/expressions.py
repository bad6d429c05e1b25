"""CEL, the language of rules, transformations and log fields."""

import re
import sys
from types import ModuleType
from typing import Annotated, Any

from stack.gateway.exchange import Exchange
from stack.gateway.schema import from_text

# `cel` always imports its interactive shell, which takes far longer to load than the evaluator.
sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
import cel  # noqa: E402
from cel.stdlib import STDLIB_FUNCTIONS  # noqa: E402

MAX_LENGTH = 4000
VARIABLES = {
    "request": ("method", "scheme", "host", "path", "pathAndQuery", "uri", "headers"),
    "source": ("address", "port"),
    "response": ("code",),
    "backend": ("name", "type", "protocol"),
    "mcp": ("tool", "prompt", "resource"),
    "llm": (
        "provider",
        "streaming",
        "requestModel",
        "responseModel",
        "inputTokens",
        "outputTokens",
        "totalTokens",
    ),
    "jwt": None,
    "apiKey": None,
}
_UNSUPPORTED_VARIABLES = {
    "basicAuth",
    "env",
    "extauthz",
    "extproc",
    "llmRequest",
    "metadata",
    "proxy",
}
_MACROS = re.compile(r"\.(?:all|exists|exists_one|map|filter)\(\s*(\w+)")
_BUILT_IN = {
    "size",
    "contains",
    "startsWith",
    "endsWith",
    "matches",
    "string",
    "bytes",
    "int",
    "uint",
    "double",
}
_ADDED = {"lowerAscii", "upperAscii", "trim", "split", "join", "replace", "substring", "indexOf"}
_STRINGS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_FIELDS = re.compile(r"(?<![\w.])(\w+)\.(\w+)\b(?!\()(?:\.(\w+)\b(?!\())?")


class Expression:
    def __init__(self, source: str) -> None:
        if len(source) > MAX_LENGTH:
            raise ValueError(f"is longer than {MAX_LENGTH} characters; split it into several rules")
        try:
            self._program = cel.compile(source)
        except ValueError as error:
            found = re.search(r"<input>:\d+:(\d+): (.{0,120})", str(error))
            detail = f" at character {found[1]}: {found[2].partition(' expecting')[0]}" if found else ""
            raise ValueError(f"is not valid CEL{detail}") from None
        self._names = set(self._program.variables()) - set(_MACROS.findall(source))
        functions = {name for name in self._program.functions() if name[0].isalpha()}
        self._functions = {name: STDLIB_FUNCTIONS[name] for name in functions & _ADDED}
        self.undefined = sorted(self._names - VARIABLES.keys())
        missing = [
            *(f"{name}()" for name in sorted(functions - _BUILT_IN - _ADDED)),
            *sorted(self._names & _UNSUPPORTED_VARIABLES),
            *_unsupported_fields(source),
        ]
        if missing:  # It would fail on each request, and a `deny` rule that fails lets the request in.
            raise ValueError(f"uses `{missing[0]}`, which the lab's gateway does not have")

    def evaluate(self, exchange: Exchange, **extra: Any) -> Any:
        """The value, or None if there is none: a missing claim or header is an error in CEL."""
        known = exchange.variables | extra
        if "request" in self._names:
            known["request"] = _request(exchange)
        if "source" in self._names:
            known["source"] = {"address": exchange.source[0], "port": exchange.source[1]}
        variables = {name: known[name] for name in self._names if name in known}
        try:
            return self._program.execute(cel.Context(variables, self._functions))
        except Exception:
            return None

    def holds(self, exchange: Exchange, **extra: Any) -> bool:
        return self.evaluate(exchange, **extra) is True


Cel = Annotated[Expression, from_text(Expression, "'jwt.sub == \"ops-admin\"'")]


def _unsupported_fields(source: str) -> list[str]:
    missing = []
    for variable, name, inner in _FIELDS.findall(_STRINGS.sub('""', source)):
        if (fields := VARIABLES.get(variable)) and name not in fields:
            missing.append(f"{variable}.{name}")
        elif variable == "mcp" and inner not in ("", "name", "target"):
            missing.append(f"mcp.{name}.{inner}")
    return missing


def _request(exchange: Exchange) -> dict[str, Any]:
    headers = {}
    for name in exchange.headers:
        values = exchange.headers.getall(name)
        headers[name.lower()] = values[0] if len(values) == 1 else values
    target = exchange.with_query(exchange.path)
    return {
        "method": exchange.method,
        "scheme": exchange.scheme,
        "host": exchange.authority,
        "path": exchange.path,
        "pathAndQuery": target,
        "uri": f"{exchange.scheme}://{exchange.authority}{target}",
        "headers": headers,
    }
