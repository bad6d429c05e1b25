"""The endpoint under test, with the user's credentials and settings for it."""

import json
import math
import re
import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from urllib.parse import quote

import httpx
from anyio.from_thread import start_blocking_portal

from labkit.errors import LabError
from labkit.probe import addresses
from labkit.probe.results import Finding, StopProbe
from labkit.probe.transport import BoundedTransport
from labkit.views.base import printable, shorten
from stack.support.json_input import Json

TIMEOUT_S = 30
MAX_REDIRECTS = 3
MAX_ORIGINS = 8
SHORTEST_SECRET = 4  # Hiding the 1 of `X-Tenant: 1` would damage every address and version.
_CI_COMMAND = re.compile(r"(?<!\S)::|(?<=##)\[")  # A CI runner obeys `::error::` and `##[error]` in a log.
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[ -~]+", re.ASCII)


@dataclass(frozen=True)
class ProbeTarget:
    url: httpx.URL
    credentials: Mapping[str, str]  # They are sent as headers.
    http: httpx.Client
    transport: BoundedTransport

    @contextmanager
    def open(self, request: httpx.Request) -> Iterator[httpx.Response]:
        """Send a request, following only those redirects that keep its origin and its method."""
        for hop in range(MAX_REDIRECTS + 1):
            with closing(self.http.send(request, stream=True)) as response:
                response.encoding = "utf-8"  # JSON and event streams are UTF-8, whatever a header says.
                if response.status_code == 429:
                    raise StopProbe(Finding("rate-limited", f"{request.method} {request.url}: HTTP 429"))
                # Browsers follow no redirect of a preflight.
                redirect = None if request.method == "OPTIONS" else response.next_request
                same_origin = redirect and addresses.origin_of(redirect.url) == addresses.origin_of(self.url)
                same_method = redirect and redirect.method == request.method
                if not (redirect and same_origin and same_method and hop < MAX_REDIRECTS):
                    yield response
                    return
                request = redirect

    def send(self, request: httpx.Request) -> httpx.Response:
        with self.open(request) as response:
            response.read()
            return response

    def get(self, url: httpx.URL, headers: Mapping[str, str]) -> httpx.Response:
        return self.send(self.http.build_request("GET", url, headers=headers))

    def describe(self, response: httpx.Response) -> str:
        if response.has_redirect_location:
            return f"HTTP {response.status_code} to {response.headers['location']}"
        return f"HTTP {response.status_code} {self.quote(response.text)}".strip()

    def quote(self, content: object, limit: int = 200) -> str:
        """Text from the endpoint, made safe for a terminal and for a CI log that others read."""
        return for_a_log(" ".join(self.hide_secrets(str(content)).split()), limit)

    def hide_secrets(self, text: str) -> str:
        for secret in _secrets_in(self.credentials):
            for spelling in (secret, json.dumps(secret)[1:-1], secret.replace("/", r"\/"), quote(secret, "")):
                text = text.replace(spelling, "(hidden)")
        return text


def for_a_log(text: str, limit: int) -> str:
    return printable(_CI_COMMAND.sub(r"\\\g<0>", shorten(text, limit)))


@contextmanager
def connect(
    url: str,
    token: str | None = None,
    headers: Mapping[str, str] | None = None,
    ca: str | Path | None = None,
    timeout: float = TIMEOUT_S,
) -> Iterator[ProbeTarget]:
    address, credentials = _address(url), _credentials(token, headers or {})
    if not (math.isfinite(timeout) and timeout > 0):
        raise LabError(f"The timeout must be a number of seconds above zero, not {timeout}.")
    try:
        trust = ssl.create_default_context(cafile=ca) if ca else _public_trust(address)
    except OSError as error:
        raise LabError(f"Cannot read certificates from {ca}: {error.strerror}. Give a PEM file.") from None
    # A session cookie would let a call that is meant to be anonymous pass as the user's.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    usual = {"User-Agent": "labkit-probe", "Accept-Encoding": "gzip"}
    with start_blocking_portal() as portal:
        try:
            transport = BoundedTransport(portal, address, trust, timeout)
        except (ValueError, ImportError, httpx.InvalidURL):  # Their text may quote the proxy's password.
            raise LabError(
                "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is not an http or https URL."
            ) from None
        with httpx.Client(transport=transport, cookies=no_cookies, headers=usual, timeout=None) as http:
            yield ProbeTarget(address, credentials, http, transport)


def json_object(response: httpx.Response) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(body := response.json(), dict):
            return body
    return None


def cause(error: Exception) -> str:
    return str(error) or f"the connection failed ({type(error).__name__})"


def page_origins(given: Iterable[str]) -> list[str]:
    """The origins as a browser would send them. One string may hold several."""
    origins = []
    for text in " ".join(given).replace(",", " ").split():
        if not ((url := addresses.parse(text)) or text == "*") or (url and "*" in text):
            raise LabError(f"{text!r} is not an origin. Write it like https://app.example.com, or * for all.")
        origins.append(addresses.origin_of(url) if url else text)
    if len(set(origins)) > MAX_ORIGINS:
        raise LabError(f"Name at most {MAX_ORIGINS} origins in one run.")
    return list(dict.fromkeys(origins))


def _public_trust(url: httpx.URL) -> ssl.SSLContext:
    """The public CA certificates are slow to load, and a probe of plain http never leaves its origin."""
    return httpx.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _address(text: str) -> httpx.URL:
    url = addresses.parse(text.strip())
    if url is None:
        raise LabError(
            "The URL must begin with http:// or https:// and name a host, as http://127.0.0.1:3001 does."
        )
    if url.userinfo or url.query:
        raise LabError("The URL is printed, so it may hold no password or query. Use --token or --header.")
    return url.copy_with(fragment=None)


def _credentials(token: str | None, headers: Mapping[str, str]) -> dict[str, str]:
    found = {name.strip().lower(): value.strip() for name, value in headers.items()}
    if token and token.strip():
        found["authorization"] = "Bearer " + re.sub(r"(?i)^bearer\s+", "", token.strip())
    if not all(_HEADER.fullmatch(f"{name}:{value}") for name, value in found.items()):
        raise LabError("A token or header is not one line of ASCII. Write a header as 'X-API-Key: VALUE'.")
    return found


def _secrets_in(credentials: Mapping[str, str]) -> list[str]:
    """A header may hold several, as `Cookie: a=one; b=two` does, and a reply may quote any of them."""
    words = [word for value in credentials.values() for word in re.split(r"[\s;,]+", value)]
    found = {*words, *(word.partition("=")[2].strip('"') for word in words)} - {"Bearer", "Basic"}
    return sorted((each for each in found if len(each) >= SHORTEST_SECRET), key=len, reverse=True)
