"""From CEL's text to a tree. Spellings that agentgateway reads in a surprising way are refused."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from stack.gateway.expressions.values import RANGES, Uint

MAX_LENGTH = 4000
MAX_BRACKETS = 32  # One inside another.
MAX_HEIGHT = 100  # Of the tree: each operator, field and call in a chain adds a level.

_TOKEN = re.compile(
    r"""(?P<space> [ \t\r\n\f]+ | //[^\n]* )
      | (?P<double> [0-9]*\.[0-9]+ (?:[eE][+-]?[0-9]+)? | [0-9]+ [eE][+-]?[0-9]+ )
      | (?P<integer> (?:0x[0-9a-fA-F]+ | [0-9]+) [uU]? )
      | (?P<text> [bB]? (?: [rR] (?: "{3}.*?"{3} | '{3}.*?'{3} | "[^"\r\n]*" | '[^'\r\n]*' )
                          | "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3}
                          | "(?:\\.|[^\\"\r\n])*" | '(?:\\.|[^\\'\r\n])*' ) )
      | (?P<constant> (?:true|false|null)\b )
      | (?P<symbol> in\b | [=!<>]= | && | \|\| | [-+*/%!<>?:.,()\[\]{}] )
      | (?P<name> [A-Za-z_]\w* )
      | (?P<other> . )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-3][0-7]{2}|.)", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv\\?`", "\a\b\f\n\r\t\v\\?`", strict=True))
_CONSTANTS = {"true": True, "false": False, "null": None}
_LEVELS = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))

Item = TypeVar("Item")


class Node(NamedTuple):
    kind: str  # An operator, or: literal, name, field, index, function, method, list, map.
    value: Any  # Of a literal; or the name of a variable, field, function or method.
    parts: tuple["Node", ...]
    height: int


class _Token(NamedTuple):
    kind: str
    text: str
    position: int

    def invalid(self, problem: str) -> ValueError:
        return ValueError(f"is not valid CEL at character {self.position + 1}: {problem}")


def parse(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise ValueError(f"is longer than {MAX_LENGTH} characters; split it into several rules")
    if re.search("[\ud800-\udfff]", source):  # A YAML escape can make one.
        raise ValueError("holds half of a character (a lone surrogate)")
    return _Parser(source).everything()


def _node(kind: str, value: Any = None, *parts: Node) -> Node:
    height = 1 + max((part.height for part in parts), default=0)
    if height > MAX_HEIGHT:
        raise ValueError(f"chains more than {MAX_HEIGHT} operations; split it into several rules")
    return Node(kind, value, parts, height)


def _tokens(source: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(source):
        if found.lastgroup != "space":
            yield _Token(str(found.lastgroup), found[0], found.start())
    yield _Token("end", "", len(source))


class _Parser:
    """Recursive descent: one method for each level of precedence, from the loosest to the tightest."""

    def __init__(self, source: str) -> None:
        self._ahead = list(_tokens(source))[::-1]
        self._depth = 0

    def everything(self) -> Node:
        tree = self._expression()
        self._expect("")
        return tree

    def _expression(self) -> Node:
        if self._depth > MAX_BRACKETS:
            raise ValueError(f"is nested more than {MAX_BRACKETS} deep; split it into several rules")
        self._depth += 1
        tree = self._binary()
        if self._take("?"):
            if_true = self._binary()
            self._expect(":")
            tree = _node("?", None, tree, if_true, self._expression())
        self._depth -= 1
        return tree

    def _binary(self, level: int = 0) -> Node:
        if level == len(_LEVELS):
            return self._unary()
        terms = [self._binary(level + 1)]
        while symbol := self._take(*_LEVELS[level]):
            terms.append(self._binary(level + 1))
            if symbol not in ("||", "&&"):
                terms = [_node(symbol, None, *terms)]
        return _balanced(_LEVELS[level][0], terms)

    def _unary(self) -> Node:
        if self._at_negative_number() or not (symbol := self._take("!", "-")):
            return self._member()
        if self._ahead[-1].text == symbol:
            raise ValueError(f"has `{symbol * 2}`, which agentgateway reads as one `{symbol}`")
        return _node("!" if symbol == "!" else "negative", None, self._member())

    def _member(self) -> Node:
        tree = self._primary()
        while symbol := self._take(".", "["):
            if symbol == "[":
                tree = _node("index", None, tree, self._expression())
                self._expect("]")
                continue
            name = self._name()
            if self._take("("):
                tree = _node("method", name, tree, *self._items(self._expression, ")"))
            else:
                tree = _node("field", name, tree)
        return tree

    def _primary(self) -> Node:
        if self._take("("):
            tree = self._expression()
            self._expect(")")
            return tree
        if self._take("["):
            return _node("list", None, *self._items(self._expression, "]"))
        if self._take("{"):
            return _node("map", None, *(part for entry in self._items(self._entry, "}") for part in entry))
        sign = self._take("-") if self._at_negative_number() else ""
        if self._ahead[-1].kind in ("constant", "text", "integer", "double"):
            return _node("literal", _literal(self._ahead.pop(), sign))
        name = self._name()
        if self._take("("):
            return _node("function", name, *self._items(self._expression, ")"))
        return _node("name", name)

    def _entry(self) -> tuple[Node, Node]:
        key = self._expression()
        self._expect(":")
        return key, self._expression()

    def _items(self, read: Callable[[], Item], closing: str) -> list[Item]:
        items: list[Item] = []
        while not self._take(closing):
            if items:
                self._expect(",")
                if closing != ")" and self._take(closing):
                    break
            items.append(read())
        return items

    def _at_negative_number(self) -> bool:
        if self._ahead[-1].text != "-":
            return False
        after = self._ahead[-2]
        return after.kind in ("integer", "double") and after.text[-1] not in "uU"

    def _take(self, *symbols: str) -> str:
        return self._ahead.pop().text if self._ahead[-1].text in symbols else ""

    def _expect(self, symbol: str) -> None:
        if self._ahead[-1].text != symbol:
            raise self._unexpected()
        self._ahead.pop()

    def _name(self) -> str:
        if self._ahead[-1].kind != "name":
            raise self._unexpected()
        return self._ahead.pop().text

    def _unexpected(self) -> ValueError:
        token = self._ahead[-1]
        if token.kind == "end":
            return token.invalid("it ends too early")
        if token.text in ('"', "'"):
            return token.invalid("this quote is not closed on its line")
        hint = "; write `==` to compare" if token.text == "=" else ""
        return token.invalid(f"{token.text[:40]!r} does not belong here{hint}")


def _balanced(symbol: str, terms: list[Node]) -> Node:
    """A long `a || b || c ...` stays a low tree."""
    if len(terms) == 1:
        return terms[0]
    half = (len(terms) + 1) // 2
    return _node(symbol, None, _balanced(symbol, terms[:half]), _balanced(symbol, terms[half:]))


def _literal(token: _Token, sign: str) -> Any:
    if token.kind == "constant":
        return _CONSTANTS[token.text]
    if token.kind == "text":
        return _text(token)
    if token.kind == "double":
        if math.isinf(double := float(sign + token.text)):
            raise token.invalid("this number is too large")
        return double
    kind = Uint if token.text[-1] in "uU" else int
    base = 16 if token.text.startswith("0x") else 10
    if sign and base == 16:
        raise token.invalid("write a negative number in decimal")
    if (number := int(sign + token.text.rstrip("uU"), base)) not in RANGES[kind]:
        raise token.invalid("this number does not fit in 64 bits")
    return kind(number)


def _text(token: _Token) -> str | bytes:
    quoted = token.text.lstrip("bBrR")
    prefix, quote = token.text[: -len(quoted)].lower(), quoted[0]
    is_triple = quoted.startswith(quote * 3)
    body = quoted[3:-3] if is_triple else quoted[1:-1]
    unescaped = _ESCAPE.sub("", body)
    if "b" in prefix and (is_triple or "r" in prefix):
        raise token.invalid('write bytes as b"..."')
    if quote in (body if prefix == "r" else unescaped) or unescaped.endswith("\\"):
        raise token.invalid("agentgateway misreads a quote in this text; use plain quotes and escapes")
    if prefix == "r":
        return body

    def unescape(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 3:
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        if not prefix:
            if code in "'\"":  # agentgateway keeps the backslash before the other kind of quote.
                return code if code == quote else found[0]
            if code in _ESCAPED:
                return _ESCAPED[code]
            if len(code) > 1 and (point := int(code[1:], 16)) < 0x110000 and not 0xD800 <= point < 0xE000:
                return chr(point)
        raise token.invalid(f"`{found[0]}` is no escape here; write `\\\\` for a backslash")

    if prefix == "b":  # Latin-1 has one character for each byte.
        return _ESCAPE.sub(unescape, body.encode().decode("latin-1")).encode("latin-1")
    return _ESCAPE.sub(unescape, body)
