"""From a tree to one Python function. All checks happen here, at load, so that a request only runs it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from stack.gateway.exchange import Exchange
from stack.gateway.expressions import operators, variables
from stack.gateway.expressions.functions import FUNCTIONS
from stack.gateway.expressions.syntax import Node
from stack.gateway.expressions.values import (
    TOO_MUCH_WORK,
    TYPE_NAMES,
    Missing,
    NoValue,
    Type,
    Undecided,
    as_key,
    expect,
    members,
    whole,
    without_views,
)
from stack.gateway.regexes import matcher

MAX_STEPS = 200_000  # Inside macros, for one evaluation. Only a macro can repeat work.
_MACROS = ("all", "exists", "exists_one", "existsOne", "filter", "map")
_TYPES = {name: Type(name) for name in TYPE_NAMES.values()} | {"float": Type("double")}
_UNSUPPORTED_TYPES = {"duration", "timestamp", "dyn"}


@dataclass(slots=True)
class Scope:
    """The state of one evaluation."""

    exchange: Exchange
    extra: dict[str, Any]
    items: dict[int, Any]  # The current item of each macro, from the outermost to the innermost.
    steps: int = 0


Code = Callable[[Scope], Any]


@dataclass(frozen=True)
class Compiler:
    undefined: set[str] = field(default_factory=set)
    loops: tuple[str, ...] = ()  # The variables of the macros around the node.

    def value(self, node: Node) -> Code:
        code = self._compile(node)
        if node.kind in ("name", "field", "index", "?", "function", "method"):  # These can give a view.
            return self._metered(lambda scope: whole(code(scope)))
        return self._metered(code)

    def _view_or_value(self, node: Node) -> Code:
        return self._metered(self._compile(node))

    def _metered(self, code: Code) -> Code:
        return (lambda scope: _charge(scope, code(scope))) if self.loops else code

    def _condition(self, node: Node) -> Code:
        code = self.value(node)
        return lambda scope: expect(bool, code(scope))

    def _compile(self, node: Node, may_be_record: bool = False) -> Code:
        if not may_be_record and (record := self._record(node)):
            path, fields = record
            raise ValueError(
                f"uses all of `{path}`, of which the lab's gateway has only some fields; "
                f"name one, such as `{path}.{next(iter(fields))}`"
            )
        match node:
            case Node("literal", constant):
                return lambda scope: constant
            case Node("name", name):
                return self._variable(name)
            case Node("field", name, (owner,)):
                source = self._owner(owner, name)
                return lambda scope: operators.field(source(scope), name)
            case Node("index", _, (owner, key)):
                return self._index(owner, key)
            case Node("in", _, (item, container)):
                left, right = self.value(item), self._owner(container, _text_of(item))
                return lambda scope: operators.is_in(left(scope), right(scope))
            case Node("list", _, parts):
                items = [self._view_or_value(part) for part in parts]
                return lambda scope: [item(scope) for item in items]
            case Node("map", _, parts):
                entries = list(zip(map(self.value, parts[::2]), map(self.value, parts[1::2]), strict=True))
                return lambda scope: {as_key(key(scope)): without_views(item(scope)) for key, item in entries}
            case Node("!", _, (operand,)):
                test = self._condition(operand)
                return lambda scope: not test(scope)
            case Node("negative", _, (operand,)):
                number = self.value(operand)
                return lambda scope: operators.negative(number(scope))
            case Node("?", _, (condition, *branches)):
                test, (yes, no) = self._condition(condition), map(self._view_or_value, branches)
                return lambda scope: yes(scope) if test(scope) else no(scope)
            case Node("||" | "&&" as symbol, _, (first, second)):
                return _logical(symbol == "||", self._condition(first), self.value(second))
            case Node("function" | "method"):
                return self._call(node)
            case Node("==" | "!=" as symbol, _, (operand, Node("literal", None))) if self._record(operand):
                source = self._compile(operand, may_be_record=True)
                return lambda scope: (source(scope) is None) == (symbol == "==")
        apply, (left, right) = operators.BINARY[node.kind], map(self.value, node.parts)
        return lambda scope: apply(left(scope), right(scope))

    def _variable(self, name: str) -> Code:
        if name in self.loops:
            depth = len(self.loops) - 1 - self.loops[::-1].index(name)
            return lambda scope: scope.items[depth]
        if name in variables.NAMES:
            return lambda scope: variables.read(name, scope.exchange, scope.extra)
        if name in _TYPES:
            return lambda scope: _TYPES[name]
        if name in variables.UNSUPPORTED | _UNSUPPORTED_TYPES:
            raise _lacking(name)
        self.undefined.add(name)
        return lambda scope: operators.field(None, name)

    def _record(self, node: Node) -> tuple[str, dict[str, Any]] | None:
        """The path and the fields, if the node is a record such as `request` or `mcp.tool`."""
        if node.kind == "name" and node.value in variables.RECORDS and node.value not in self.loops:
            return node.value, variables.RECORDS[node.value]
        if node.kind in ("field", "index") and (outer := self._record(node.parts[0])):
            name = node.value or _text_of(node.parts[1])
            if fields := outer[1].get(name or ""):
                return f"{outer[0]}.{name}", fields
        return None

    def _owner(self, node: Node, name: str | None) -> Code:
        """Compiles a node whose field `name` is then read. None means that only a request tells the name."""
        if (record := self._record(node)) and name is not None and name not in record[1]:
            raise _lacking(f"{record[0]}.{name}")
        return self._metered(self._compile(node, may_be_record=name is not None))

    def _index(self, owner: Node, key: Node) -> Code:
        name = _text_of(key)
        match owner:
            case Node("field", "headers", (Node("name", "request"),)) if name and not self.loops:
                return lambda scope: variables.first_header(scope.exchange, name)
        source, position = self._owner(owner, name), self.value(key)
        return lambda scope: operators.index(source(scope), position(scope))

    def _call(self, node: Node) -> Code:
        match node:
            case Node("function", "has", (Node("field", name, (owner,)),)):
                source = self._owner(owner, name)
                mapping = self._metered(lambda scope: whole(source(scope)))
                return lambda scope: type(found := mapping(scope)) is dict and name in found
            case Node("function", "default", (wanted, otherwise)):
                return _default(self._view_or_value(wanted), self._view_or_value(otherwise))
            case Node("method", name, (owner, Node("name", variable), *body)) if name in _MACROS and (
                len(body) == 1 or (name, len(body)) == ("map", 2)
            ):
                return self._macro(name, self.value(owner), variable, body)
            case Node("method", "matches", (owner, Node("literal", str(pattern)))):
                return _matches(self.value(owner), pattern)
            case Node("method", name, (owner,)) if name in variables.HEADER_SHAPES:
                return _shaped(name, self._view_or_value(owner))
        _check_call(node)
        function = FUNCTIONS[node.value]
        arguments = list(zip(function.parameters, map(self.value, node.parts), strict=False))
        return lambda scope: function.apply(*[check(code(scope)) for check, code in arguments])

    def _macro(self, name: str, source: Code, variable: str, body: list[Node]) -> Code:
        """An error for one item ends the macro, even if a later item would have settled it."""
        inner, depth = replace(self, loops=(*self.loops, variable)), len(self.loops)
        test = inner._condition(body[0]) if (name, len(body)) != ("map", 1) else lambda scope: True
        result = inner._view_or_value(body[-1]) if name == "map" else lambda scope: scope.items[depth]

        decisive = {"exists": True, "all": False}.get(name)

        def passes(scope: Scope, item: Any) -> bool:
            scope.items[depth] = item
            return test(scope)

        def run(scope: Scope) -> Any:
            collection = source(scope)
            items = members(collection)
            if decisive is None:
                results = [result(scope) for item in items if passes(scope, item)]
                return results if name in ("map", "filter") else len(results) == 1
            search = _any_in_no_order if type(collection) is dict else _any_in_order
            return search(lambda item: passes(scope, item) is decisive, items) is decisive

        return run


def _any_in_order(test: Callable[[Any], bool], items: Iterable[Any]) -> bool:
    return any(map(test, items))


def _any_in_no_order(test: Callable[[Any], bool], keys: Iterable[Any]) -> bool:
    """agentgateway visits a map's keys in an order of its own, and stops at a match or at an error."""
    found, error = False, None
    for key in keys:
        try:
            found |= test(key)
        except NoValue as problem:
            error = problem
    if error and found:
        raise Undecided("the value of an expression depends on the order of a map's keys")
    if error:
        raise error
    return found


def _text_of(node: Node) -> str | None:
    return node.value if node.kind == "literal" and type(node.value) is str else None


def _lacking(name: str) -> ValueError:
    # If it loaded, it would fail on each request, and a `deny` rule that fails lets the request in.
    return ValueError(f"uses `{name}`, which the lab's gateway does not have")


def _check_call(node: Node) -> None:
    name = node.value
    if function := FUNCTIONS.get(name):
        most = len(function.parameters)
        if node.kind in function.forms and most - function.optional <= len(node.parts) <= most:
            return
        others = ", ".join("abc"[: most - function.optional - 1])
        example = f"x.{name}({others})" if function.forms[0] == "method" else f"{name}(x)"
    elif name in _MACROS:
        example = f"jwt.groups.{name}(group, ...)"
    elif name in ("has", "default"):
        example = "has(jwt.team)" if name == "has" else 'default(jwt.team, "none")'
    else:
        raise _lacking(f"{name}()")
    raise ValueError(f"calls `{name}()` in the wrong way; write it as in `{example}`")


def _charge(scope: Scope, value: Any) -> Any:
    scope.steps += 1 + len(value) // 100 if type(value) in (str, bytes) else 1
    if scope.steps > MAX_STEPS:
        raise Undecided(TOO_MUCH_WORK)
    if type(value) in (list, dict):
        for item in value if type(value) is list else value.values():
            _charge(scope, item)
    return value


def _logical(decisive: bool, left: Code, right: Code) -> Code:
    """One side that settles the answer hides an error in the other: `error || true` is true."""

    def run(scope: Scope) -> bool:
        try:
            if left(scope) is decisive:
                return decisive
        except NoValue:
            if right(scope) is decisive:
                return decisive
            raise
        return expect(bool, right(scope))

    return run


def _default(wanted: Code, otherwise: Code) -> Code:
    def run(scope: Scope) -> Any:
        try:
            value = wanted(scope)
        except Missing:
            value = None
        return otherwise(scope) if value is None else value

    return run


def _matches(source: Code, pattern: str) -> Code:
    """With a pattern that is written out, anything but text is an error. Compare `FUNCTIONS["matches"]`."""
    try:
        test = matcher(pattern)
    except ValueError as error:
        raise ValueError(f"calls `matches()` with a pattern that {error}") from None

    def run(scope: Scope) -> bool:
        if type(text := source(scope)) is not str:
            raise Missing
        return test(text)

    return run


def _shaped(name: str, source: Code) -> Code:
    def run(scope: Scope) -> Any:
        value = source(scope)
        if isinstance(value, variables.HeaderView):
            return variables.HeaderView(value.headers, variables.HEADER_SHAPES[name])
        if name == "join":
            return FUNCTIONS[name].apply(expect(list, whole(value)))
        raise Missing if name == "raw" else NoValue

    return run
