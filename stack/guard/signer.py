"""The caller's side: an agent that signs its own requests and can hand part of its authority on."""

import copy
import secrets
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from stack.guard import handoff
from stack.guard.envelope import EXTENSION, context_bytes, digest, payload_bytes, request_bytes
from stack.guard.keys import SigningKey, statement
from stack.guard.wire import json_number, timestamp
from stack.support.json_input import Json

HANDOFF_LIFETIME_S = 900


class Signer(SigningKey):
    def __init__(self, seed: bytes | None = None, *, clock: Callable[[], float] = time.time) -> None:
        super().__init__(seed)
        self._clock = clock

    def message(
        self,
        skill: str,
        content: str | list[Json],
        *,
        audience: str,
        amount: float | Decimal = 0,
        currency: str = "USD",
        merchant: str | None = None,
        resource: str | None = None,
        jurisdiction: str | None = None,
        risk: str | None = None,
        chain: list[Json] | None = None,
        authorization_id: str | None = None,
        task_id: str | None = None,
    ) -> Json:
        """An A2A 1.0 message, good for one use at one receiver. `content` is text, or a list of parts."""
        parts = [{"text": content}] if isinstance(content, str) else copy.deepcopy(content)
        fields = _given(
            action=skill,
            amount=json_number(amount),
            currency=currency,
            merchant=merchant,
            resource=resource,
            jurisdiction=jurisdiction,
            itinerary=_given(audience=audience, riskLevel=risk, handoff=copy.deepcopy(chain)),
            authorizationId=authorization_id,
        )
        return _given(
            messageId=str(uuid.uuid4()),
            taskId=task_id,
            role="ROLE_USER",
            parts=parts,
            extensions=[EXTENSION],
            metadata={EXTENSION: self.envelope(fields, parts)},
        )

    def envelope(self, fields: Mapping[str, Any], parts: list[Json]) -> Json:
        """Add the sender, a nonce, the time and the three signatures to an envelope's wire `fields`."""
        envelope = {
            "agentDid": self.did,
            "nonce": secrets.token_hex(16),
            "issuedAt": timestamp(self._clock()),
            **fields,
            "payloadDigest": digest(parts),
        }
        return envelope | {
            "signature": self.sign(request_bytes(envelope)),
            "envelopeSignature": self.sign(context_bytes(envelope)),
            "payloadSignature": self.sign(payload_bytes(envelope)),
        }

    def hand_off(
        self,
        grantee: str,
        skill: str,
        *,
        audience: str,
        budget: float | Decimal,
        currency: str | None = None,
        merchants: list[str] | None = None,
        lifetime_s: float | None = None,
        chain: Sequence[Json] = (),
    ) -> list[Json]:
        """`chain` with one more link. Terms that are left out stay as the link before has them.

        Nothing here stops a link from widening. The receiver checks that, because it trusts no signer.
        """
        before = chain[-1] if chain else {}
        expires_at = timestamp(self._clock() + (HANDOFF_LIFETIME_S if lifetime_s is None else lifetime_s))
        link = {
            "version": "1",
            "nonce": secrets.token_hex(16),
            "parent": before.get("signature"),
            "grantor": self.did,
            "grantee": grantee,
            "action": skill,
            "audience": audience,
            "budget": json_number(budget),
            "currency": currency or before.get("currency", "USD"),
            "merchants": before.get("merchants") if merchants is None else merchants,
            "expiresAt": before["expiresAt"] if before and lifetime_s is None else expires_at,
        }
        return [*chain, link | {"signature": self.sign(statement(handoff.KIND, link))}]


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
