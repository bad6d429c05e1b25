"""TLS, proxy and credential settings for the HTTP calls of the agent and Studio."""

import encodings.idna  # noqa: F401  (The HTTP clients would import it on first use, after the fork.)
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp

MAX_REPLY_SIZE = 2**20  # This is about 250,000 tokens, more than a model writes in one reply.


def is_remote(url: str) -> bool:
    """Only a remote address goes through the proxy that the environment names."""
    return urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1")


def bearer(secret: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {secret}"} if secret else {}


def tls_context(url: str, ca_file: Path | str | None) -> ssl.SSLContext:
    """The system's CA certificates are slow to load, so a local server with its own CA skips them."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if urlsplit(url).scheme == "https" and (is_remote(url) or not ca_file):
        context.load_default_certs()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def model_session(
    url: str, key: str | None, ca_file: Path | str | None, *, reuse_connections: bool = True
) -> aiohttp.ClientSession:
    """The session has no timeout, because each caller sets its own."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            limit=0, ssl=tls_context(url, ca_file), force_close=not reuse_connections
        ),
        headers={"Content-Type": "application/json", **bearer(key)},
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=is_remote(url),
    )
