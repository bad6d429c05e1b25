"""A chain of signed grants, from the first caller to the agent that sends the request.

This is our own addition: MAGP stops at one hop.
"""

from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, TypeAdapter

from stack.guard.keys import signed_by, statement
from stack.guard.verdict import Blocked
from stack.guard.wire import EXACT, Currency, Did, Limit, StrictModel, folded

KIND = "LAB-HANDOFF-v1"
MAX_LINKS = 8


class Link(StrictModel):
    version: Literal["1"]
    nonce: str  # It gives two grants on the same terms separate budgets.
    parent: str | None  # The signature of the link before.
    grantor: Did
    grantee: Did
    action: str
    audience: str
    budget: Limit  # This limits the total of all requests.
    currency: Currency
    merchants: list[str] | None  # None leaves the choice to the first caller's policy.
    expires_at: AwareDatetime
    signature: str

    def permits(self, merchant: str) -> bool:
        return self.merchants is None or folded(merchant) in map(folded, self.merchants)


_CHAIN = TypeAdapter(Annotated[tuple[Link, ...], Field(min_length=1, max_length=MAX_LINKS)])


def open_chain(links: Any, sender: str) -> tuple[Link, ...]:
    """The links, if each is signed, follows the one before and narrows it, and the last names `sender`."""
    chain: tuple[Link, ...] = _CHAIN.validate_python(links)
    for number, (link, as_sent) in enumerate(zip(chain, links, strict=True), 1):
        if not signed_by(link.grantor, statement(KIND, as_sent), link.signature):
            raise Blocked("SIGNATURE_INVALID", f"Handoff link {number} is not signed by its grantor.")
    if chain[0].parent is not None:
        raise Blocked("HANDOFF_BROKEN", "The chain does not start at the first caller.")
    if chain[-1].grantee != sender:
        raise Blocked("HANDOFF_BROKEN", "The chain ends at another agent than the sender.")
    for number, (parent, link) in enumerate(pairwise(chain), 2):
        if (link.parent, link.grantor) != (parent.signature, parent.grantee):
            raise Blocked("HANDOFF_BROKEN", f"Handoff link {number} does not follow the one before.")
        if widened := _widened(parent, link):
            raise Blocked("HANDOFF_WIDENED", f"Handoff link {number} widens: {', '.join(widened)}.")
    return chain


def _widened(parent: Link, link: Link) -> list[str]:
    narrows = {
        "action": link.action == parent.action,
        "audience": link.audience == parent.audience,
        "currency": link.currency == parent.currency,
        "budget": link.budget <= parent.budget,
        "expiresAt": link.expires_at <= parent.expires_at,
        "merchants": parent.merchants is None
        or (link.merchants is not None and _names(link.merchants) <= _names(parent.merchants)),
    }
    return [term for term, holds in narrows.items() if not holds]


def _names(merchants: list[str]) -> set[str]:
    return set(map(folded, merchants))


def check_scope(link: Link, *, action: str, audience: str, currency: str, merchant: str, now: float) -> None:
    """Check a request against the last link, which is the narrowest."""
    if now > link.expires_at.timestamp():
        raise Blocked("HANDOFF_EXPIRED", f"The handoff expired at {link.expires_at.isoformat()}.")
    covers = {
        "action": action == link.action,
        "audience": audience == link.audience,
        "currency": currency == link.currency,
        "merchant": link.permits(merchant),
    }
    if outside := [term for term, holds in covers.items() if not holds]:
        raise Blocked("HANDOFF_EXCEEDED", f"The handoff does not cover this {' and '.join(outside)}.")


def check_budgets(chain: tuple[Link, ...], amount: Decimal, spent: Mapping[str, Decimal]) -> None:
    """Every link is charged, so an agent gains nothing by granting its budget twice."""
    for number, link in enumerate(chain, 1):
        if (total := EXACT.add(spent.get(link.signature, 0), amount)) > link.budget:
            raise Blocked(
                "HANDOFF_EXCEEDED", f"This would take handoff link {number} to {total}, past {link.budget}."
            )
