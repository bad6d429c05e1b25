"""The parts of a URL, read as agentgateway reads them. Nothing is decoded, and `..` is not resolved."""

import re
from functools import lru_cache
from typing import NamedTuple

DEFAULT_PORTS = {"http": 80, "https": 443}
PATH = r"/[^\x00-\x20\x7f#?<>`]*"
_QUERY = r'[^\x00-\x20\x7f#"<>]*'
_NAME = r"A-Za-z0-9._~!$&'()*+,;=\-"
AUTHORITY = re.compile(rf"(?:[{_NAME}:%@]*@)?(?=.)(\[[{_NAME}:%]*\]|[{_NAME}]*)(?::([{_NAME}]*))?")
_TARGET = re.compile(rf"(?:([A-Za-z0-9+.~-]+)://([^/?#]+))?({PATH})?(?:\?({_QUERY}))?(?:#.*)?")


class Url(NamedTuple):
    scheme: str
    authority: str  # A host, and perhaps a port.
    path: str
    query: str | None  # It is empty in `/a?`, and None in `/a`.

    @property
    def target(self) -> str:
        return self.path if self.query is None else f"{self.path}?{self.query}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.target}"


def parse(text: str) -> Url | None:
    """A whole URL, or one that starts at its path and so has an empty scheme and authority."""
    if not (found := _TARGET.fullmatch(text)):
        return None
    scheme, authority, path, query = found.groups()
    if not (AUTHORITY.fullmatch(authority) if scheme else path):
        return None
    return Url((scheme or "").lower(), authority or "", path or ("/" if query is None else ""), query)


@lru_cache(maxsize=256)
def host_and_port(authority: str) -> tuple[str, int | None]:
    host, port = found.groups("") if (found := AUTHORITY.fullmatch(authority)) else ("", "")
    return host, int(port) if re.fullmatch("[0-9]{1,5}", port) and int(port) < 2**16 else None
