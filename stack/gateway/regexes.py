"""Regexes that mean what they mean in agentgateway, which uses Rust's `regex`.

Pydantic contains that same library, but only tells whether a pattern matches. RE2 also tells where, and it
too takes time in proportion to the text. But its `\\d`, `\\w`, `\\s` and `\\b` know only ASCII. So each
class of characters is spelled out for RE2, by asking Rust which characters belong to it.
"""

import re
import sys
from array import array
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import re2
from pydantic_core import SchemaError, SchemaValidator, core_schema

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 * 2**20  # A ceiling, with room for the largest pattern that Rust accepts.

_ASCII = (range(128),)
_UNICODE = (range(0xD800), range(0xE000, sys.maxunicode + 1))
_MARK = "\uffff"  # Unicode promises that this is never a character.
_PIECE = re.compile(
    r"""(?P<unsupported> \\[<>] | \\b\{[a-z][a-z-]*\} )
      | (?P<flags> \(\? (?P<on>[a-zA-Z]*) -? (?P<off>[a-zA-Z]*) [:)] )
      | (?P<open> \( (?:\?P?<[^>]*>)? )
      | (?P<repeat> (?:[*+?] | \{[^}]*\}) \?? )
      | (?P<syntax> [)|^$] | \\[AzbB] )
      | (?P<set> \[ | \\(?: [pPxuU]\{[^}]*\} | [pP]. | x.. | u.{4} | U.{8} | [a-zA-Z] ) )
      | (?P<dot> \. )
      | \\? (?P<literal> . )""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"\\.|\[\^?\]?|\]", re.DOTALL)


@lru_cache(maxsize=16)  # A request can supply the pattern, and each can take 10 MB.
def matcher(pattern: str) -> Callable[[str], bool]:
    """Tells whether the pattern matches anywhere in a text."""
    try:
        schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        problem = str(error).splitlines()[-1].rpartition("rror: ")[2].rstrip(".")
        raise ValueError(f"is not a valid regex ({problem}); there is no look-around and no \\1") from None


class Match:
    """The part of `re.Match` that the gateway needs."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text = text
        self._span = start, end

    def span(self) -> tuple[int, int]:
        return self._span

    def end(self) -> int:
        return self._span[1]

    def __getitem__(self, group: int) -> str:
        return self._text[slice(*self._span)]


class Pattern:
    def __init__(self, pattern: str) -> None:
        matcher(pattern)
        self.pattern = pattern
        self._pieces = list(_pieces(pattern))
        self._has_boundary = any(piece in (r"\b", r"\B") for _, piece in self._pieces)
        try:
            self._for_ascii = self._compile(_ASCII, padded=False)
        except re2.error as error:
            raise _lacking(error.args[0].decode(errors="replace")) from None

    def match(self, text: str) -> Any:
        if text.isascii():
            return self._for_ascii.match(text)
        found = next(self.finditer(text), None)
        return found if found and found.span()[0] == 0 else None

    def finditer(self, text: str) -> Iterator[Match]:
        if text.isascii():
            return self._for_ascii.finditer(text)
        if not self._has_boundary:
            return self._for_unicode.finditer(text)
        return self._find_padded(text)

    def _find_padded(self, text: str) -> Iterator[Match]:
        padded, mark = _padded(text).encode(), _MARK.encode()
        passed = characters = 0  # How far the last match reached: in bytes of `padded`, and in `text`.
        for found in self._for_unicode.finditer(padded):
            start, end = found.span()
            if start == len(padded) or padded.startswith(mark, start + 1):  # Else it is inside the padding.
                first = characters + padded.count(mark, passed, start)
                passed, characters = end, first + padded.count(mark, start, end)
                yield Match(text, first, characters)

    @cached_property
    def _for_unicode(self) -> Any:
        """Slower to build, and many patterns never see such text."""
        return self._compile(_UNICODE, padded=self._has_boundary)

    def _compile(self, alphabet: tuple[range, ...], padded: bool) -> Any:
        parts = []
        for kind, piece in self._pieces:
            piece = _spelled_out(piece, alphabet) if kind == "set" else piece
            parts.append(f"(?:(?s:.){_MARK}{piece}(?s:.))" if padded and kind != "syntax" else piece)
        return re2.compile("".join(parts), _OPTIONS)


@lru_cache(maxsize=256)
def compile_regex(pattern: str) -> Pattern:
    return Pattern(pattern)


def _lacking(what: str) -> ValueError:
    return ValueError(f"is a regex that the lab's gateway cannot run ({what})")


def _pieces(pattern: str) -> Iterator[tuple[str, str]]:
    """Splits a valid pattern into syntax, sets of characters and single characters."""
    ignores_case, position, previous = [False], 0, None
    while found := _PIECE.match(pattern, position):
        kind, piece = found.lastgroup, found[0]
        if piece == "[":
            piece = _bracketed(pattern, position)
        position += len(piece)
        if kind == "unsupported" or (kind == "flags" and set(found["on"] + found["off"]) - set("imsU")):
            raise _lacking(f"it has no `{piece}`")
        if kind == previous == "repeat":
            raise _lacking(f"put what comes before `{piece}` in brackets")
        previous = kind
        if kind == "open" or (kind == "flags" and piece.endswith(":")):
            ignores_case.append(ignores_case[-1])
        if kind == "flags" and "i" in piece:
            ignores_case[-1] = "i" in found["on"]
        if piece == ")":
            ignores_case.pop()

        if kind == "set":
            yield "set", f"(?i:{piece})" if ignores_case[-1] else piece
        elif kind in ("literal", "dot"):
            yield "character", piece if kind == "dot" else rf"\x{{{ord(piece[-1]):x}}}"
        elif kind == "repeat":  # Rust allows spaces and leading zeros, which RE2 would take for text.
            yield "syntax", re.sub(r"\d+", lambda count: str(int(count[0])), "".join(piece.split()))
        else:
            yield "syntax", "(?:" if kind == "open" else piece


def _bracketed(pattern: str, start: int) -> str:
    depth = 0
    for found in _BRACKET.finditer(pattern, start):
        depth += {"[": 1, "]": -1}.get(found[0][0], 0)
        if depth == 0:
            return pattern[start : found.end()]
    raise _lacking(r"write `\[` for a bracket")


@lru_cache(maxsize=256)
def _spelled_out(characters: str, alphabet: tuple[range, ...]) -> str:
    some, every = matcher(characters), matcher(f"^(?:{characters})*$")

    def runs(text: str) -> Iterator[str]:
        if every(text):
            yield rf"\x{{{ord(text[0]):x}}}-\x{{{ord(text[-1]):x}}}"
        elif some(text):
            yield from runs(text[: len(text) // 2])
            yield from runs(text[len(text) // 2 :])

    found = "".join(run for points in alphabet for run in runs(_all_of(points)))
    return f"(?-i:[{found}])" if found else r"[^\x00-\x{10ffff}]"


@lru_cache
def _all_of(points: range) -> str:
    return array("I", points).tobytes().decode(f"utf-32-{sys.byteorder[0]}e")


def _padded(text: str) -> str:
    """Puts each character between two ASCII ones of its own kind, so that RE2's `\\b` sees the right edges.

    Each character becomes four. The mark keeps a match from starting in the middle of them.
    """
    is_word, table = matcher(r"\w"), {}
    for character in set(text):
        edge = "_" if is_word(character) else "\n" if character == "\n" else " "
        table[ord(character)] = edge + _MARK + character.replace(_MARK, "\ufffe") + edge
    return text.translate(table)
