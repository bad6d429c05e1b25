"""A person's approval of one escalated request, signed by the issuer and tied to what was reviewed."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from stack.guard.envelope import digest
from stack.guard.keys import SigningKey, signed_by, statement
from stack.guard.request import Request
from stack.guard.verdict import Blocked
from stack.guard.wire import timestamp

KIND = "LAB-APPROVAL-v1"


def sign_approval(
    authorization_id: str, terms: Mapping[str, Any], expires_at: float, issuer: SigningKey
) -> dict[str, Any]:
    approval = {
        "authorizationId": authorization_id,
        "termsDigest": digest(terms),
        "expiresAt": timestamp(expires_at),
    }
    return approval | {"signature": issuer.sign(statement(KIND, approval))}


def check_approval(approval: Any, request: Request, *, issuer: str, now: float) -> None:
    if not (
        isinstance(approval, dict)
        and approval.get("authorizationId") == request.authorization_id
        and signed_by(issuer, statement(KIND, approval), approval.get("signature"))
    ):
        raise Blocked("AUTHORIZATION_INVALID", "The issuer has approved nothing under this authorizationId.")
    if approval["termsDigest"] != digest(request.terms):
        raise Blocked("AUTHORIZATION_MISMATCH", "This is not the request that was approved.")
    if now > datetime.fromisoformat(approval["expiresAt"]).timestamp():
        raise Blocked("AUTHORIZATION_EXPIRED", f"The approval expired at {approval['expiresAt']}.")
