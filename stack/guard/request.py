"""From an A2A message to a request whose every field the sender is known to have signed."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from pydantic import ValidationError

from stack.guard import handoff
from stack.guard.envelope import EXTENSION, Envelope, context_bytes, digest, payload_bytes, request_bytes
from stack.guard.keys import signed_by
from stack.guard.verdict import Blocked
from stack.support.json_input import Json, dig, field_problems, levels

MAX_AGE_S = 300
MAX_AHEAD_S = 30
MAX_DEPTH = 24  # a2a-sdk accepts deeper parts than it can put in a task, which would lose a paid order.


@dataclass(frozen=True)
class Request:
    sender: str
    action: str
    amount: Decimal
    currency: str
    merchant: str
    resource: str
    jurisdiction: str | None
    itinerary: Json
    parts: list[Any]
    nonce: str
    chain: tuple[handoff.Link, ...]
    authorization_id: str | None  # Only this field is unsigned, so the issuer must confirm it.

    @property
    def agents(self) -> list[str]:
        """Everyone who has held this authority, from the first caller to the sender."""
        return [*(link.grantor for link in self.chain), self.sender]

    @property
    def first_caller(self) -> str:
        return self.agents[0]

    @property
    def summary(self) -> Json:
        return {
            "firstCaller": self.first_caller,
            "via": self.agents[1:],
            "action": self.action,
            "amount": f"{self.amount:f}",
            "currency": self.currency,
            "merchant": self.merchant,
        }

    @property
    def terms(self) -> Json:
        """What an approver reviews. It leaves out the nonce, which changes when the caller signs again."""
        return self.summary | {
            "resource": self.resource,
            "jurisdiction": self.jurisdiction,
            "itinerary": self.itinerary,
            "parts": self.parts,
        }


def authenticate(message: Any, *, skill: str, audience: str, now: float) -> Request:
    """Run every check that needs no stored state and no policy. The ledger catches replays."""
    try:
        return _authenticate(message, skill, audience, now)
    except ValidationError as error:
        raise Blocked("MALFORMED_REQUEST", f"The envelope is malformed. {field_problems(error)}") from None
    except ValueError as error:
        raise Blocked("MALFORMED_REQUEST", f"The message holds an impossible value: {error}") from None


def authenticate_as_addressed(message: Any, now: float) -> Request:
    """The gate and the issuer use this, because they check messages that are meant for someone else."""
    envelope = _envelope_of(message)
    skill, audience = dig(envelope, "action"), dig(envelope, "itinerary", "audience")
    return authenticate(message, skill=skill, audience=audience, now=now)


def _authenticate(message: Any, skill: str, audience: str, now: float) -> Request:
    as_sent = _envelope_of(message)
    envelope = Envelope.model_validate(as_sent)
    issued_at = datetime.fromisoformat(envelope.issued_at).timestamp()
    if not isinstance(message.get("parts"), list):
        raise Blocked("MALFORMED_REQUEST", "The message has no list of parts.")
    if _deeper_than(MAX_DEPTH, message):
        raise Blocked("MALFORMED_REQUEST", f"The message is nested more than {MAX_DEPTH} levels deep.")

    if not signed_by(envelope.agent_did, request_bytes(as_sent), envelope.signature):
        raise Blocked("SIGNATURE_INVALID", "The signature does not match the envelope's fields.")
    if envelope.action != skill:
        raise Blocked("SIGNATURE_INVALID", f"The envelope was signed for another skill than {skill}.")
    itinerary = _signed_itinerary(envelope, as_sent, audience)
    _check_payload(envelope, as_sent, message["parts"])
    if not -MAX_AHEAD_S <= now - issued_at <= MAX_AGE_S:
        raise Blocked(
            "REQUEST_EXPIRED",
            f"issuedAt may be at most {MAX_AGE_S} s old or {MAX_AHEAD_S} s ahead. Sign the request again.",
        )

    request = Request(
        sender=envelope.agent_did,
        action=skill,
        amount=Decimal(str(envelope.amount + 0.0).removesuffix(".0")),  # Adding zero turns -0.0 into 0.0.
        currency=envelope.currency.upper(),
        merchant=envelope.merchant or "",
        resource=envelope.resource or "",
        jurisdiction=envelope.jurisdiction,
        itinerary=itinerary,
        parts=message["parts"],
        nonce=envelope.nonce,
        chain=handoff.open_chain(itinerary["handoff"], envelope.agent_did) if "handoff" in itinerary else (),
        authorization_id=envelope.authorization_id,
    )
    if request.chain:
        handoff.check_scope(
            request.chain[-1],
            action=skill,
            audience=audience,
            currency=request.currency,
            merchant=request.merchant,
            now=now,
        )
    return request


def _envelope_of(message: Any) -> Any:
    if (envelope := dig(message, "metadata", EXTENSION)) is None:
        raise Blocked("MAGP_ENVELOPE_MISSING", f"The message's metadata has no envelope under {EXTENSION}.")
    return envelope


def _deeper_than(most: int, message: Json) -> bool:
    too_deep = next(islice(levels(message), most, None), [])
    return any(isinstance(value, dict | list) for value in too_deep)


def _signed_itinerary(envelope: Envelope, as_sent: Json, audience: str) -> Json:
    # MAGP makes this signature and the payload's optional, so whoever relays a message could strip them.
    if envelope.envelope_signature is None:
        raise Blocked("CONTEXT_SIGNATURE_REQUIRED", "The envelope has no envelopeSignature.")
    if not signed_by(envelope.agent_did, context_bytes(as_sent), envelope.envelope_signature):
        raise Blocked("CONTEXT_SIGNATURE_INVALID", "The envelopeSignature does not match the itinerary.")
    itinerary = envelope.itinerary or {}
    if itinerary.get("audience") is None:
        raise Blocked("AUDIENCE_REQUIRED", "itinerary.audience must name the receiver, as its card gives it.")
    if itinerary["audience"] != audience:
        raise Blocked("AUDIENCE_MISMATCH", "The envelope was signed for another receiver.")
    return itinerary


def _check_payload(envelope: Envelope, as_sent: Json, parts: list[Any]) -> None:
    if envelope.payload_digest is None or envelope.payload_signature is None:
        raise Blocked("PAYLOAD_BINDING_REQUIRED", "The envelope needs payloadDigest and payloadSignature.")
    if not signed_by(envelope.agent_did, payload_bytes(as_sent), envelope.payload_signature):
        raise Blocked("PAYLOAD_BINDING_INVALID", "The payloadSignature does not match the payloadDigest.")
    if digest(parts) != envelope.payload_digest:
        raise Blocked("PAYLOAD_NOT_BOUND", "The message's parts are not the ones that were signed.")
