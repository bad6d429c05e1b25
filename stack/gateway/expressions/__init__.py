"""CEL, the language of rules, transformations and log fields.

agentgateway has a dialect of its own, and no library agrees with it. This is a model of that dialect.

syntax.py                    from text to a tree
compiler.py                  from the tree to a Python function; macros; what is refused at load
operators.py, functions.py   what each operator and function does
values.py, variables.py      the types and errors; what an expression can read of a request
"""

from typing import Annotated, Any

from stack.gateway.exchange import Exchange, processing_failed
from stack.gateway.expressions.compiler import Compiler, Scope
from stack.gateway.expressions.syntax import parse
from stack.gateway.expressions.values import TOO_MUCH_WORK, NoValue, Undecided, as_json
from stack.gateway.schema import HEADER_VALUE, from_text


class Expression:
    def __init__(self, source: str) -> None:
        compiler = Compiler()
        self._code = compiler.value(parse(source))
        self.undefined = sorted(compiler.undefined)

    def evaluate(self, exchange: Exchange, **extra: Any) -> Any:
        """The value as JSON, for a log or a span. None if there is none, as for a missing claim."""
        try:
            return as_json(self._code(Scope(exchange, extra, {})))
        except (NoValue, Undecided, RecursionError):
            return None

    def holds(self, exchange: Exchange, **extra: Any) -> bool:
        return self._for_policy(exchange, extra) is True

    def header_value(self, exchange: Exchange) -> str | None:
        """Only text and bytes make a header. A number or a list needs `string()` or `toJson()`."""
        value = self._for_policy(exchange, {})
        if type(value) is bytes:
            value = value.decode(errors="replace")
        return value if type(value) is str and HEADER_VALUE.fullmatch(value) else None

    def _for_policy(self, exchange: Exchange, extra: dict[str, Any]) -> Any:
        try:
            return self._code(Scope(exchange, extra, {}))
        except NoValue:
            return None
        except Undecided as problem:
            raise processing_failed(str(problem)) from None
        except RecursionError:  # Macros can build a very deep list.
            raise processing_failed(TOO_MUCH_WORK) from None


Cel = Annotated[Expression, from_text(Expression, "'jwt.sub == \"ops-admin\"'")]
