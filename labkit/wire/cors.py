"""What a browser would do with a cross-origin `fetch()`: a reading of the Fetch standard's CORS protocol.

https://fetch.spec.whatwg.org/#http-cors-protocol. Redirects are not followed.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import httpx

ALLOW_ORIGIN = "access-control-allow-origin"
_SAFE_METHODS = ("GET", "HEAD", "POST")
_SAFE_MEDIA_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data", "text/plain")
_UNSAFE_BYTE = re.compile(r'[\x00-\x08\x0a-\x1f"():<>?@\[\\\]{}\x7f]')
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Fetch:
    readable: bool  # Whether the page's script gets the response.
    reason: str
    preflight: httpx.Response | None
    response: httpx.Response | None  # None when the preflight stopped the request from being sent.


def browser_fetch(
    http: httpx.Client,
    url: str,
    origin: str,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    content: str | None = None,
    credentials: bool = False,
) -> Fetch:
    """Send what a page at `origin` would send, preflight first if one is due, and judge as a browser does."""
    headers = headers or {}
    preflight = None
    if method not in _SAFE_METHODS or unsafe_header_names(headers):
        preflight = http.options(url, headers=preflight_headers(origin, method, headers))
        if problem := preflight_problem(preflight, origin, method, headers, credentials):
            return Fetch(False, f"The preflight failed: {problem}.", preflight, None)
    response = http.request(method, url, headers={**headers, "Origin": origin}, content=content)
    if problem := sharing_problem(response, origin, credentials):
        return Fetch(False, f"The request was sent, but {problem}.", preflight, response)
    return Fetch(True, f"The response allows {origin}.", preflight, response)


def preflight_headers(origin: str, method: str, headers: Mapping[str, str]) -> dict[str, str]:
    basic = {"Origin": origin, "Access-Control-Request-Method": method}
    names = unsafe_header_names(headers)
    return basic | {"Access-Control-Request-Headers": ",".join(names)} if names else basic


def sharing_problem(response: httpx.Response, origin: str, credentials: bool = False) -> str | None:
    """The standard's "CORS check"."""
    allowed = response.headers.get(ALLOW_ORIGIN)
    if allowed is None:
        return "the response has no Access-Control-Allow-Origin header"
    if allowed == "*" and not credentials:
        return None
    if allowed != origin:
        return f"Access-Control-Allow-Origin is {allowed!r}, not {origin!r}"
    if credentials and response.headers.get("access-control-allow-credentials") != "true":
        return "Access-Control-Allow-Credentials is not 'true'"
    return None


def preflight_problem(
    response: httpx.Response, origin: str, method: str, headers: Mapping[str, str], credentials: bool = False
) -> str | None:
    if problem := sharing_problem(response, origin, credentials):
        return problem
    if not response.is_success:
        return f"its status is {response.status_code}"
    methods = _listed(response, "access-control-allow-methods")
    names = [name.lower() for name in _listed(response, "access-control-allow-headers")]
    if not all(map(_TOKEN.fullmatch, methods + names)):
        return "its list of allowed methods or headers is malformed"
    if method not in (*methods, *_SAFE_METHODS) and (credentials or "*" not in methods):
        return f"Access-Control-Allow-Methods lacks {method}"
    for name in unsafe_header_names(headers):
        if name not in names and (credentials or "*" not in names or name == "authorization"):
            return f"Access-Control-Allow-Headers lacks {name}"
    return None


def unsafe_header_names(headers: Mapping[str, str]) -> list[str]:
    return sorted({name.lower() for name, value in headers.items() if not _safelisted(name.lower(), value)})


def _safelisted(name: str, value: str) -> bool:
    if len(value) > 128 or _UNSAFE_BYTE.search(value):
        return False
    if name in ("accept-language", "content-language"):
        return bool(re.fullmatch(r"[0-9A-Za-z *,.;=-]*", value))
    if name == "content-type":
        return value.partition(";")[0].strip().lower() in _SAFE_MEDIA_TYPES
    if name == "range":
        return bool(re.fullmatch(r"bytes=\d+-\d*", value))
    return name == "accept"


def _listed(response: httpx.Response, header: str) -> list[str]:
    return [item for item in response.headers.get_list(header, split_commas=True) if item]
