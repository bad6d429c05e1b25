"""CORS in both directions: our own pages can call the agent, and nobody else's can."""

from collections.abc import Sequence

import httpx

from labkit.probe import addresses
from labkit.probe.access import Access, credential_headers
from labkit.probe.card import Card
from labkit.probe.interfaces import InterfaceClient
from labkit.probe.results import CheckResults, Finding, Passed, Skipped
from labkit.probe.target import ProbeTarget, cause
from labkit.wire import cors
from stack.launcher import COURSE_PORTS

FOREIGN_HOST = "labkit-probe.invalid"
FOREIGN = f"https://{FOREIGN_HOST}"
OWN_PAGES, FOREIGN_PAGES = "CORS for your pages", "CORS for foreign pages"
VERSION_HEADER = "a2a-version"
WEB_CLIENT = f"http://localhost:{COURSE_PORTS['web']}"


def check_own_page(card: Card, access: Access, origin: str) -> CheckResults:
    interface = access.interface
    names = credential_headers(card, interface) or (["authorization"] if access.enforced else [])
    yield from _check_origin(interface.target, interface.look_up(), origin, names, str(interface))


def check_card_from_page(target: ProbeTarget, card: Card, origin: str, sends_version: bool) -> CheckResults:
    credentials = dict(target.credentials) if card.protected else {}
    headers = credentials | ({VERSION_HEADER: "1.0"} if sends_version else {})
    request = target.http.build_request("GET", card.url, headers=headers)
    yield from _check_origin(target, request, origin, list(credentials), "the card")


def check_foreign_pages(access: Access, own: Sequence[str]) -> CheckResults:
    interface, target = access.interface, access.interface.target
    request = interface.request("send", {}, {})  # Only its preflight is sent.
    # `null` is the origin of a sandboxed frame, which any site can make.
    for origin in (FOREIGN, "null", *map(_lookalike, own[:1])):
        try:
            preflight = _preflight(target, request, origin, ["content-type"])
        except httpx.RequestError as error:
            yield Skipped(FOREIGN_PAGES, f"{interface}: {cause(error)}")
            return
        if preflight.is_success and not cors.sharing_problem(preflight, origin):
            allowed = preflight.headers[cors.ALLOW_ORIGIN]
            with_cookies = not cors.sharing_problem(preflight, origin, credentials=True)
            finding_id = "cors-open-with-token" if access.enforced and not with_cookies else "cors-open"
            evidence = f"{interface}: a preflight from {origin} got Access-Control-Allow-Origin: {allowed}"
            yield Finding(finding_id, f"{evidence}, with credentials" if with_cookies else evidence)
            return
    yield Passed(FOREIGN_PAGES, f"{interface} allows no preflight from {FOREIGN}.")


def check_version_header(interface: InterfaceClient) -> CheckResults:
    """Used when no origin was given. It tries the origins that a policy is likely to allow."""
    target, request = interface.target, interface.request("send", {}, {})
    for origin in [FOREIGN, WEB_CLIENT] if addresses.is_loopback(target.url) else [FOREIGN]:
        try:
            if _preflight_problem(target, request, origin, ["content-type"]):
                continue
            problem = _preflight_problem(target, request, origin, ["content-type", VERSION_HEADER])
        except httpx.RequestError:
            return
        if problem:
            yield Finding("cors-version-header", f"{interface}, from {origin}: {problem}.")
        return


def _check_origin(
    target: ProbeTarget, request: httpx.Request, origin: str, credentials: list[str], what: str
) -> CheckResults:
    if origin == addresses.origin_of(target.url):
        yield Passed(OWN_PAGES, f"{origin} is the agent's own origin, and needs no CORS.")
        return
    plain = [*credentials, "content-type"] if request.method == "POST" else credentials
    names = [*plain, VERSION_HEADER] if VERSION_HEADER in request.headers else plain
    request.headers["Origin"] = origin
    kind = "cors-origin-refused"
    try:
        if problem := _preflight_problem(target, request, origin, names):
            if names != plain and not _preflight_problem(target, request, origin, plain):
                allowed_without_it = plain or not cors.sharing_problem(target.send(request), origin)
                kind = "cors-version-header" if allowed_without_it else kind
            problem = f"the preflight failed, as {problem}"
        else:
            problem = cors.sharing_problem(target.send(request), origin)
    except httpx.RequestError as error:
        problem = cause(error)
    if problem:
        yield Finding(kind, f"{origin} calling {what}: {problem}.")
    else:
        yield Passed(OWN_PAGES, f"{origin} can call {what}.")


def _preflight(target: ProbeTarget, request: httpx.Request, origin: str, names: list[str]) -> httpx.Response:
    headers = cors.preflight_headers(origin, request.method, _unsafe(names))
    return target.send(target.http.build_request("OPTIONS", request.url, headers=headers))


def _preflight_problem(
    target: ProbeTarget, request: httpx.Request, origin: str, names: list[str]
) -> str | None:
    if not names:  # A bare GET needs no preflight.
        return None
    response = _preflight(target, request, origin, names)
    return cors.preflight_problem(response, origin, request.method, _unsafe(names))


def _unsafe(names: list[str]) -> dict[str, str]:
    return dict.fromkeys(names, "application/json")  # A preflight carries only the names.


def _lookalike(origin: str) -> str:
    """A foreign origin that gets past a policy which compares only the start."""
    url = httpx.URL(origin)
    if ":" in url.host:  # An IPv6 address cannot take a suffix.
        return FOREIGN
    return addresses.origin_of(url.copy_with(host=f"{url.host}.{FOREIGN_HOST}"))
