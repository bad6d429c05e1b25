"""The checks, in order."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from labkit.errors import LabError, unknown
from labkit.probe import browsers, messages
from labkit.probe.access import Access, check_authentication, check_reach
from labkit.probe.card import Card, check_addresses, check_validity
from labkit.probe.catalog import KINDS
from labkit.probe.discovery import check_discovery, find_card
from labkit.probe.interfaces import InterfaceClient, choose_interfaces
from labkit.probe.report import Report
from labkit.probe.results import CheckResult, CheckResults, Finding, Skipped, StopProbe
from labkit.probe.signatures import check_signatures, read_keys
from labkit.probe.streams import check_stream
from labkit.probe.target import TIMEOUT_S, ProbeTarget, connect, page_origins
from stack.support.json_input import Json

MESSAGE = "This is a connection test. Reply with one short sentence, and take no action."
ADDRESS_FINDINGS = ("card-bypass", "card-other-port")


def probe(
    url: str,
    *,
    send: bool = False,
    message: str | None = None,
    token: str | None = None,
    headers: Mapping[str, str] | None = None,
    ca: str | Path | None = None,
    origins: Iterable[str] = (),
    jwks: str | Path | None = None,
    ignore: Iterable[str] = (),
    timeout: float = TIMEOUT_S,
) -> Report:
    """Check the A2A endpoint at `url`. Without `send`, nothing changes and no model is called.

    `token` and `headers` are credentials, `ca` is an authority to trust, `origins` are the web pages that
    should be able to call it, `jwks` holds the keys that sign its card, and `ignore` lists finding ids.
    `card-bypass=ADDRESS` in `ignore` accepts one address, and no other.
    """
    if message is not None and not (send and message.strip()):
        raise LabError("A message needs some text, and --send to send it.")
    pages = page_origins(_as_list(origins))
    ignored = set(" ".join(_as_list(ignore)).lower().replace(",", " ").split())
    for name, narrowed, subject in (each.partition("=") for each in sorted(ignored)):
        if name not in KINDS:
            raise unknown("finding", name, KINDS)
        if narrowed and not (subject and name in ADDRESS_FINDINGS):
            raise LabError(f"Write --ignore ID, or ID=ADDRESS for {' and '.join(ADDRESS_FINDINGS)}.")
    keys = read_keys(jwks) if jwks else None
    results: list[CheckResult] = []
    with connect(url, token, headers, ca, timeout) as target:
        try:
            for result in _checks(target, pages, keys, (message or MESSAGE) if send else None):
                results.append(result)
        except StopProbe as stop:
            results += stop.findings
    safe = [_quoted(target, result) for result in results]
    return Report.of(str(target.url), target.transport.requests, safe, ignored)


def _quoted(target: ProbeTarget, result: CheckResult) -> CheckResult:
    result = replace(result, evidence=target.quote(result.evidence, 500))
    return result if isinstance(result, Finding) else replace(result, check=target.quote(result.check))


def _as_list(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _checks(target: ProbeTarget, pages: list[str], keys: list[Json] | None, text: str | None) -> CheckResults:
    card = find_card(target)
    yield from check_discovery(target, card)
    yield from check_validity(card)
    yield from check_addresses(card)
    yield from check_signatures(target, card, keys)
    interfaces, skipped = choose_interfaces(target, card)
    yield from skipped
    accesses = []
    for interface in interfaces:
        accesses.append(access := Access.measure(interface))
        yield from check_reach(access, sending=text is not None)
        yield from check_authentication(card, access)
    yield from _from_browsers(target, card, [each for each in accesses if not each.broken], pages)
    if text is None:
        yield Skipped("Messages, streams and cancel", "Pass --send, which costs model calls.")
        return
    for access in accesses:
        if access.usable:
            yield from _with_messages(card, access.interface, text, public="*" in pages)


def _from_browsers(target: ProbeTarget, card: Card, accesses: list[Access], pages: list[str]) -> CheckResults:
    versioned = [each.interface for each in accesses if each.interface.version == "1.0"]
    for page in pages:
        origin = browsers.FOREIGN if page == "*" else page
        yield from browsers.check_card_from_page(target, card, origin, sends_version=bool(versioned))
        for access in accesses:
            yield from browsers.check_own_page(card, access, origin)
    if not pages:
        yield Skipped(browsers.OWN_PAGES, "If web pages call the agent, name each with --origin.")
        for interface in versioned:
            yield from browsers.check_version_header(interface)
    if "*" not in pages:
        for access in accesses:
            yield from browsers.check_foreign_pages(access, pages)


def _with_messages(card: Card, interface: InterfaceClient, text: str, public: bool) -> CheckResults:
    reply = interface.call("send", interface.message(text))
    yield messages.judge_answer(interface, reply)
    if reply.kind not in ("task", "message"):
        return
    messages.cancel_unfinished(interface, reply)
    if card.streams:
        yield from check_stream(interface, text)
    if reply.kind == "task":
        yield from messages.check_cancel(interface, text)
    if not public:
        yield from messages.check_simple_post(interface, text)
