"""Reads a card, even an invalid one. Checks that it is valid and leads back to the URL that was given."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import httpx
from pydantic import ValidationError

from labkit.probe import addresses
from labkit.probe.results import CheckResults, Finding, Passed
from stack.protocols import cards
from stack.support.json_input import Json, dig, levels

HTTP_BINDINGS = ("JSONRPC", "HTTP+JSON")
MAX_LISTED = 64
MAX_VALUES = 50_000  # Each wrong value costs a validation error.
_ONLY_IN_0_3 = {"url", "protocolVersion", "preferredTransport", "additionalInterfaces"}
_MINIMAL_0_3: Json = dict.fromkeys(("name", "description", "version", "url"), "-") | {"capabilities": {}}
_MINIMAL_0_3 |= {"skills": [], "defaultInputModes": [], "defaultOutputModes": []}


class Advertised(NamedTuple):
    field: str
    address: str
    binding: str
    version: str
    tenant: str = ""


@dataclass(frozen=True)
class Card:
    body: Json
    url: httpx.URL
    base: httpx.URL
    protected: bool
    given: httpx.URL | None = None  # The user's URL, when the card was found above it.

    @cached_property
    def advertised(self) -> list[Advertised]:
        """Every address at which a client of either version would call the agent."""
        body, old = self.body, self.body.get("protocolVersion") or "0.3"
        found = [
            (
                f"supportedInterfaces[{index}].url",
                each.get("url"),
                each.get("protocolBinding"),
                each.get("protocolVersion"),
                each.get("tenant"),
            )
            for index, each in enumerate(first_objects(body.get("supportedInterfaces")))
        ]
        found.append(("url", body.get("url"), body.get("preferredTransport") or "JSONRPC", old, None))
        found += [
            (f"additionalInterfaces[{index}].url", each.get("url"), each.get("transport"), old, None)
            for index, each in enumerate(first_objects(body.get("additionalInterfaces")))
        ]
        return [
            Advertised(*(part if isinstance(part, str) else "" for part in row))
            for row in found
            if row[1] and isinstance(row[1], str)
        ]

    @property
    def streams(self) -> bool:
        return dig(self.body, "capabilities", "streaming") is True

    @property
    def schemes(self) -> Json:
        return as_object(self.body.get("securitySchemes"))

    @property
    def requires_authentication(self) -> bool:
        """The requirements are alternatives, so an empty one admits anonymous callers."""
        choices = [each.get("schemes", each) for each in first_objects(self.body.get("securityRequirements"))]
        choices = choices or first_objects(self.body.get("security"))
        return bool(choices) and all(choices)

    def advertises_under(self, url: httpx.URL) -> bool:
        return any(_lies_under(each, url) for each in self.advertised)

    def bypass(self, entry: Advertised) -> str | None:
        """How an address bypasses the one at which the card was found, or None."""
        url = self._url_of(entry)
        if url is None:
            return f"which is not an address for {entry.binding or 'any binding'}"
        if not addresses.same_listener(url, self.base):
            return f"which is not at {addresses.origin_of(self.base)}"
        if entry.binding != "GRPC" and not addresses.is_under(url, self.base):
            return f"which is outside {self.base.path}"
        # Another binding needs a path of its own. A second path for the same one is a bypass.
        if self.given and not _lies_under(entry, self.given):
            alike = (each for each in self.advertised if each.binding == entry.binding)
            if any(_lies_under(each, self.given) for each in alike):
                return f"which is outside {self.given.path}"
        return None

    def has_own_port(self, entry: Advertised) -> bool:
        """Whether this is another protocol on another port of this host. A gateway may well serve both."""
        url = self._url_of(entry)
        plain_http = entry.binding != "GRPC" and addresses.parse(entry.address)
        if url is None or plain_http:
            return False
        return addresses.same_host(url, self.base) and not addresses.same_listener(url, self.base)

    def _url_of(self, entry: Advertised) -> httpx.URL | None:
        if entry.binding in HTTP_BINDINGS:
            return addresses.parse(entry.address)
        return addresses.parse_any(entry.address, self.base.scheme)


def _lies_under(entry: Advertised, url: httpx.URL) -> bool:
    address = addresses.parse(entry.address)
    return bool(address and addresses.is_under(address, url))


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def first_objects(value: object) -> list[Json]:
    return [as_object(each) for each in value[:MAX_LISTED]] if isinstance(value, list) else []


def check_validity(card: Card) -> CheckResults:
    for key in ("supportedInterfaces", "additionalInterfaces"):
        if isinstance(listed := card.body.get(key), list) and len(listed) > MAX_LISTED:
            yield Finding("probe-incomplete", f"Only the first {MAX_LISTED} of {key} were read.")
            break
    if any(count > MAX_VALUES for count in accumulate(map(len, levels(card.body)))):
        yield Finding(
            "probe-incomplete", f"The card has over {MAX_VALUES:,} values, so it was not validated."
        )
        return
    old_fields = card.body.keys() & _ONLY_IN_0_3 if "url" in card.body else set()
    problems = {}
    if "supportedInterfaces" in card.body or not old_fields:
        problems["1.0"] = cards.problems(card.body)
    if old_fields:
        # In a card for both versions the fields that they share take the 1.0 form.
        own = {key: card.body[key] for key in old_fields}
        problems["0.3"] = _problems_in_0_3(_MINIMAL_0_3 | own if problems else card.body)
    for version, found in problems.items():
        yield from (Finding("card-invalid", f"{problem} (A2A {version})") for problem in found)
    if not any(problems.values()):
        yield Passed("Card valid", f"A2A {' and '.join(problems)}")


def check_addresses(card: Card) -> CheckResults:
    found = [
        Finding(
            "card-other-port" if card.has_own_port(entry) else "card-bypass",
            f"{entry.field} is {entry.address}, {how}.",
            subjects=(entry.field, entry.address),
        )
        for entry in card.advertised
        if (how := card.bypass(entry))
    ]
    yield from found
    if card.advertised and not found:
        yield Passed("Advertised addresses", f"All lead to {card.base}")


def _problems_in_0_3(body: Json) -> list[cards.Problem]:
    from a2a.compat.v0_3.types import AgentCard  # It is slow to import, and few cards need it.

    try:
        AgentCard.model_validate(body, by_name=False)
    except ValidationError as error:
        return [cards.Problem(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()]
    return [] if body["url"] else [cards.Problem("url", "Should not be empty")]
