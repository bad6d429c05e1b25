"""Reads just enough CEL to say what an expression depends on. What it cannot tell, it calls unknown."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

Truth = bool | None  # None is unknown.

MAX_LENGTH = 10_000
MAX_DEPTH = 20
IDENTITY = re.compile(r"(?<![\w.])(jwt|apiKey|basicAuth)\s*[.\[]")

_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING.pattern}|\|\||&&|[?()\[\]{{}}]", re.DOTALL)
_HEADER = re.compile(r"""\brequest\.headers(?:\[\s*["']([\w-]+)["']\s*\]|\.(\w++)(?!\())""")
_COMPARISON = re.compile(r"response\.code\s*(==|!=|<=|>=|<|>)\s*(\d{1,4})")
_MEMBERSHIP = re.compile(r"response\.code\s+in\s*\[([\d\s,]*)\]")
_OPERATORS = {
    "==": operator.eq, "!=": operator.ne, "<=": operator.le, ">=": operator.ge, "<": operator.lt,
    ">": operator.gt,
}  # fmt: skip


def code(expression: str) -> str:
    """The expression with its strings emptied, so that their words are not taken for variables."""
    return _STRING.sub('""', expression)


def strings(expression: str) -> list[str]:
    return [found[1:-1] for found in _STRING.findall(expression)]


def headers_read(expression: str) -> set[str]:
    return {(indexed or dotted).lower() for indexed, dotted in _HEADER.findall(expression)}


def reads_identity(expression: str) -> bool:
    return bool(IDENTITY.search(code(expression)))


@lru_cache(4096)  # Many routes inherit the same rules.
def for_a_stranger(expression: str) -> Truth:
    """Whether a rule is true for a caller who sent no credential. One that fails counts as false."""

    def term(text: str) -> Truth | str:
        if not reads_identity(text):
            return None
        if re.fullmatch(r"has\([\w.]+\)", text):
            return False
        return None if re.search(r"\b(has|default|coalesce)\(|\?", code(text)) else _FAILS

    return _truth(expression, term)


def for_status(expression: str, status: int) -> Truth:
    def term(text: str) -> Truth:
        if found := _COMPARISON.fullmatch(text):
            return bool(_OPERATORS[found[1]](status, int(found[2])))
        if found := _MEMBERSHIP.fullmatch(text):
            return str(status) in re.findall(r"\d+", found[1])
        return None

    return _truth(expression, term)


@lru_cache(4096)
def always(expression: str) -> Truth:
    return _truth(expression, lambda _: None)


_FAILS = "fails"  # In CEL, an error stays an error under `!`.


def _truth(expression: str, term: Callable[[str], Truth | str]) -> Truth:
    def value(text: str, depth: int) -> Truth | str:
        text = text.strip()
        if depth > MAX_DEPTH or len(_split(text, "?")) > 1:
            return None
        for symbol, decisive in (("||", True), ("&&", False)):
            if len(parts := _split(text, symbol)) > 1:
                values = [value(part, depth + 1) for part in parts]
                if decisive in values:
                    return decisive
                # `error && unknown` is never true, but `error || unknown` may be.
                order = (None, _FAILS) if decisive else (_FAILS, None)
                return next((each for each in order if each in values), not decisive)
        if text.startswith("!"):
            inner = value(text[1:], depth + 1)
            return not inner if isinstance(inner, bool) else inner
        if _is_bracketed(text):
            return value(text[1:-1], depth + 1)
        return {"true": True, "false": False}[text] if text in ("true", "false") else term(text)

    result = value(expression, 0) if len(expression) <= MAX_LENGTH else None
    return False if isinstance(result, str) else result


def _outside_brackets(text: str) -> list[re.Match[str]]:
    """The operators and the closing brackets that no bracket encloses."""
    found, depth = [], 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0:
            found.append(token)
    return found


def _split(text: str, symbol: str) -> list[str]:
    cuts = [token for token in _outside_brackets(text) if token[0] == symbol]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _is_bracketed(text: str) -> bool:
    return text.startswith("(") and [token.end() for token in _outside_brackets(text)] == [len(text)]
