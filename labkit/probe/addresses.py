"""Compares addresses as a client would."""

import ipaddress
import posixpath
from contextlib import suppress

import httpx

_DEFAULT_PORTS = {"http": 80, "https": 443}
_CARRIED_BY = {"ws": "http", "wss": "https", "grpc": "http", "grpcs": "https"}


def parse(text: object) -> httpx.URL | None:
    """An absolute http or https URL, or None."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if isinstance(text, str) else "")
        if url.scheme in _DEFAULT_PORTS and url.host and 0 < port_of(url) < 65536:
            return url
    return None


def parse_any(text: str, default_scheme: str) -> httpx.URL | None:
    """Also the address of a gRPC or custom binding, which may have any scheme, or be only `host:port`."""
    with suppress(httpx.InvalidURL, ValueError):
        text = text.removeprefix("dns:///")
        url = httpx.URL(text if "://" in text else f"{default_scheme}://{text}")
        if url.host:
            return url.copy_with(scheme=_CARRIED_BY.get(url.scheme, url.scheme))
    return None


def port_of(url: httpx.URL) -> int:
    return _DEFAULT_PORTS.get(url.scheme, 0) if url.port is None else url.port


def origin_of(url: httpx.URL) -> str:
    """The origin as a browser writes it: lower case, and no default port."""
    host, port = url.raw_host.decode("ascii").lower(), port_of(url)
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}" + ("" if port == _DEFAULT_PORTS.get(url.scheme) else f":{port}")


def is_loopback(url: httpx.URL) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(url.host).is_loopback
    return url.host == "localhost" or url.host.endswith(".localhost")


def same_host(one: httpx.URL, other: httpx.URL) -> bool:
    """Whether the hosts are equal, or are two names for the loopback address."""
    hosts = {one.host.removesuffix("."), other.host.removesuffix(".")}
    return len(hosts) == 1 or hosts in ({"localhost", "127.0.0.1"}, {"localhost", "::1"})


def same_listener(one: httpx.URL, other: httpx.URL) -> bool:
    return same_host(one, other) and (one.scheme, port_of(one)) == (other.scheme, port_of(other))


def is_under(url: httpx.URL, base: httpx.URL) -> bool:
    """Whether the path of `url` lies in that of `base`, by whole segments."""
    return f"{posixpath.normpath(url.path)}/".startswith(f"{base.path.rstrip('/')}/")


def extend(url: httpx.URL, path: str) -> httpx.URL:
    own, mark, query = url.raw_path.decode("ascii").partition("?")
    return httpx.URL(f"{origin_of(url)}{own.rstrip('/')}{path}{mark}{query}")
