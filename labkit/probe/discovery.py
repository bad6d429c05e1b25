"""Finding the agent card."""

import ssl
from dataclasses import dataclass

import httpx

from labkit.probe import addresses
from labkit.probe.card import Card
from labkit.probe.outcomes import Finding, Halt, Outcomes, Passed
from labkit.probe.target import Target, cause, json_object
from labkit.wire.a2a import CARD_PATH

OLD_CARD_PATH = "/.well-known/agent.json"
REFUSALS = (401, 403)
_CARD_KEYS = {"supportedInterfaces", "url", "skills", "capabilities", "protocolVersion"}


@dataclass(frozen=True)
class _Place:
    url: httpx.URL
    base: httpx.URL  # What the card's addresses should lie under.
    must_name_target: bool = False  # A card at the root may be another agent's.


def find_card(target: Target) -> Card:
    tried: list[str] = []
    verdict = "card-missing"
    for place in _places(target.url):
        try:
            response = target.get(place.url, {})
            if protected := response.status_code in REFUSALS or response.is_redirect:
                response = target.get(place.url, target.credentials) if target.credentials else response
        except httpx.RequestError as error:
            raise Halt(Finding(_failure(error), f"GET {place.url}: {cause(error)}")) from None
        body = json_object(response) if response.status_code == 200 else None
        if body is not None and body.keys() & _CARD_KEYS:
            card = Card(
                body, place.url, place.base, protected, target.url if place.must_name_target else None
            )
            if not place.must_name_target or card.advertises_under(target.url):
                return card
            tried.append(f"GET {place.url}: a card that names no address under {target.url}")
            continue
        if not tried and response.status_code in REFUSALS:
            verdict = "credentials-refused"
        elif not tried and (onward := response.next_request):
            elsewhere = addresses.origin_of(onward.url) != addresses.origin_of(target.url)
            verdict = "card-redirected" if elsewhere else verdict
        tried.append(f"GET {place.url}: {target.describe(response)}")
    raise Halt(*(Finding(verdict, line) for line in tried))


def check_discovery(target: Target, card: Card) -> Outcomes:
    yield Passed("Card found", f"{card.url}")
    if card.url.path.endswith(OLD_CARD_PATH) and card.url != target.url:
        yield Finding("card-old-path", f"It is at {card.url}, and not at {CARD_PATH}.")
    if card.protected:
        yield Finding("card-protected", f"GET {card.url} gave the card only with credentials.")
    if target.url.scheme == "http" and not addresses.is_loopback(target.url):
        yield Finding("tls-absent", f"{addresses.origin_of(target.url)} is plain http.")


def _places(url: httpx.URL) -> list[_Place]:
    root = httpx.URL(addresses.origin_of(url))
    if url.path.endswith(".json"):
        prefix, well_known, _ = str(url).partition("/.well-known/")
        return [_Place(url, httpx.URL(prefix) if well_known else root)]
    paths = (CARD_PATH, OLD_CARD_PATH)
    places = [_Place(addresses.extend(url, path), url) for path in paths]
    if url.path.strip("/"):
        places += [_Place(addresses.extend(root, path), root, must_name_target=True) for path in paths]
        places.append(_Place(url, root))  # A card's own URL need not end in .json.
    return places


def _failure(error: httpx.RequestError) -> str:
    reason: BaseException | None = error
    while reason and not isinstance(reason, ssl.SSLCertVerificationError):
        reason = reason.__cause__ or reason.__context__
    if reason:
        return "tls-untrusted"
    return "unreachable" if isinstance(error, httpx.ConnectError | httpx.TimeoutException) else "card-missing"
