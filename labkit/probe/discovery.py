"""Finds the agent card."""

import ssl
from dataclasses import dataclass

import httpx

from labkit.probe import addresses
from labkit.probe.card import Card
from labkit.probe.results import CheckResults, Finding, Passed, StopProbe
from labkit.probe.target import ProbeTarget, cause, json_object
from labkit.wire.a2a import CARD_PATH

OLD_CARD_PATH = "/.well-known/agent.json"
AUTH_STATUSES = (401, 403)
_CARD_KEYS = {"supportedInterfaces", "url", "skills", "capabilities", "protocolVersion"}


@dataclass(frozen=True)
class _Location:
    url: httpx.URL
    base: httpx.URL  # The card's addresses should be under this URL.
    must_name_target: bool = False  # A card at the root may be another agent's.


def find_card(target: ProbeTarget) -> Card:
    tried: list[str] = []
    finding_id = "card-missing"
    for location in _locations(target.url):
        try:
            response = target.get(location.url, {})
            if protected := response.status_code in AUTH_STATUSES or response.is_redirect:
                response = target.get(location.url, target.credentials) if target.credentials else response
        except httpx.RequestError as error:
            raise StopProbe(Finding(_failure(error), f"GET {location.url}: {cause(error)}")) from None
        body = json_object(response) if response.status_code == 200 else None
        if body is not None and body.keys() & _CARD_KEYS:
            given = target.url if location.must_name_target else None
            card = Card(body, location.url, location.base, protected, given)
            if not location.must_name_target or card.advertises_under(target.url):
                return card
            tried.append(f"GET {location.url}: a card that names no address under {target.url}")
            continue
        if not tried and response.status_code in AUTH_STATUSES:
            finding_id = "credentials-refused"
        elif not tried and (redirect := response.next_request):
            elsewhere = addresses.origin_of(redirect.url) != addresses.origin_of(target.url)
            finding_id = "card-redirected" if elsewhere else finding_id
        tried.append(f"GET {location.url}: {target.describe(response)}")
    raise StopProbe(*(Finding(finding_id, line) for line in tried))


def check_discovery(target: ProbeTarget, card: Card) -> CheckResults:
    yield Passed("Card found", f"{card.url}")
    if card.url.path.endswith(OLD_CARD_PATH) and card.url != target.url:
        yield Finding("card-old-path", f"It is at {card.url}, and not at {CARD_PATH}.")
    if card.protected:
        yield Finding("card-protected", f"GET {card.url} gave the card only with credentials.")
    if target.url.scheme == "http" and not addresses.is_loopback(target.url):
        yield Finding("tls-absent", f"{addresses.origin_of(target.url)} is plain http.")


def _locations(url: httpx.URL) -> list[_Location]:
    root = httpx.URL(addresses.origin_of(url))
    if url.path.endswith(".json"):
        prefix, well_known, _ = str(url).partition("/.well-known/")
        return [_Location(url, httpx.URL(prefix) if well_known else root)]
    paths = (CARD_PATH, OLD_CARD_PATH)
    locations = [_Location(addresses.extend(url, path), url) for path in paths]
    if url.path.strip("/"):
        locations += [_Location(addresses.extend(root, path), root, must_name_target=True) for path in paths]
        locations.append(_Location(url, root))  # A card's own URL need not end in .json.
    return locations


def _failure(error: httpx.RequestError) -> str:
    reason: BaseException | None = error
    while reason and not isinstance(reason, ssl.SSLCertVerificationError):
        reason = reason.__cause__ or reason.__context__
    if reason:
        return "tls-untrusted"
    return "unreachable" if isinstance(error, httpx.ConnectError | httpx.TimeoutException) else "card-missing"
