"""The MAGP envelope, and the bytes that each of its three signatures covers."""

import hashlib
from collections.abc import Mapping
from typing import Annotated, Any

import rfc8785
from pydantic import ConfigDict, Field

from stack.guard.wire import Did, StrictModel

EXTENSION = "https://schemas.metamynd.ai/a2a-extension/magp/v1"
_RFC_3339 = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})$"

Name = Annotated[str, Field(max_length=512)]


class Envelope(StrictModel):
    """The shape of an envelope. Other keys are unsigned, so they are dropped unread."""

    model_config = ConfigDict(extra="ignore", strict=True, allow_inf_nan=False)

    agent_did: Did
    action: Name
    nonce: Annotated[str, Field(min_length=8, max_length=128)]
    issued_at: Annotated[str, Field(pattern=_RFC_3339)]
    signature: str
    amount: float = 0
    currency: Annotated[str, Field(pattern="^[A-Za-z]{3,10}$")] = "USD"
    merchant: Name | None = None
    resource: Name | None = None
    jurisdiction: Annotated[str, Field(pattern="^[A-Za-z]{2}$")] | None = None
    itinerary: dict[str, Any] | None = None
    envelope_signature: str | None = None
    payload_digest: str | None = None
    payload_signature: str | None = None
    authorization_id: Annotated[str, Field(pattern="^[A-Za-z0-9_-]{1,128}$")] | None = None


def request_bytes(envelope: Mapping[str, Any]) -> bytes:
    """What `signature` covers: who asks for what, for how much, and when."""
    fields = [
        envelope["agentDid"],
        envelope["action"],
        rfc8785.dumps(envelope.get("amount", 0)).decode(),  # As JavaScript prints it: 150, not 150.0.
        envelope.get("currency", "USD"),
        envelope.get("merchant") or "",
        envelope.get("resource") or "",
        envelope["nonce"],
        envelope["issuedAt"],
    ]
    if envelope.get("jurisdiction") is not None:
        fields += ["MAGP-AUTH-v2", envelope["jurisdiction"]]
    return _joined(fields)


def context_bytes(envelope: Mapping[str, Any]) -> bytes:
    """What `envelopeSignature` covers: the itinerary too, and so the audience, risk and handoff."""
    action = {
        "actionId": f"act:{envelope['nonce']}",
        "actionType": envelope["action"],
        "merchant": envelope.get("merchant"),
        **_present(envelope, amount="amount", currency="currency", materiality="materiality"),
    }
    document = {
        "envelopeId": f"env:{envelope['nonce']}",
        "version": "1.0",
        "createdAt": envelope["issuedAt"],
        "agent": {"did": envelope["agentDid"]},
        "action": action,
        **_present(envelope, trace="trace", context="itinerary"),
    }
    return hashlib.sha256(rfc8785.dumps(document)).hexdigest().encode()


def payload_bytes(envelope: Mapping[str, Any]) -> bytes:
    """What `payloadSignature` covers: the digest of the message's parts, tied to this one request."""
    names = ("agentDid", "action", "nonce", "issuedAt", "payloadDigest")
    return _joined(["MAGP-PAYLOAD-v1", *(envelope[name] for name in names)])


def digest(value: Any) -> str:
    return "sha256:" + hashlib.sha256(rfc8785.dumps(value)).hexdigest()


def _joined(fields: list[str]) -> bytes:
    # Unescaped, the fields ("a|b", "") and ("a", "b|") would be signed alike.
    return "|".join([field.replace("\\", "\\\\").replace("|", "\\|") for field in fields]).encode()


def _present(envelope: Mapping[str, Any], **sources: str) -> dict[str, Any]:
    return {name: envelope[source] for name, source in sources.items() if envelope.get(source) is not None}
