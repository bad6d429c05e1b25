"""A policy bundle: one agent's policy, signed by the issuer, and good for a few minutes."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from pydantic import AwareDatetime, ValidationError

from stack.guard.keys import SigningKey, signed_by, statement
from stack.guard.policy import Policy
from stack.guard.request import MAX_AHEAD_S
from stack.guard.verdict import Blocked
from stack.guard.wire import timestamp
from stack.support.json_input import Json, field_problems

KIND = "MAGP-POLICY-BUNDLE-v1"
OWNER = "ops-admin"
MAX_STALENESS = "PT10M"


class Bundle(Policy):
    subject: str
    owner_principal: str
    issued_at: AwareDatetime
    max_staleness: timedelta
    proof: Json


def sign_bundle(policy: Mapping[str, Any], subject: str, issuer: SigningKey, now: float) -> Json:
    bundle = {
        "subject": subject,
        "ownerPrincipal": OWNER,
        "issuedAt": timestamp(now),
        "maxStaleness": MAX_STALENESS,
        **policy,
    }
    proof = {
        "type": "Ed25519Signature2020",
        "created": bundle["issuedAt"],
        "verificationMethod": issuer.did,
        "publicKeyHex": issuer.public.hex(),
        "signature": issuer.sign(statement(KIND, bundle)),
    }
    return bundle | {"proof": proof}


def open_bundle(as_sent: Any, *, subject: str, issuer: str, now: float) -> Bundle:
    """The bundle, if `issuer` signed it for `subject` a short while ago."""
    proof = as_sent.get("proof") if isinstance(as_sent, dict) else None
    if not isinstance(proof, dict):
        raise Blocked("POLICY_BUNDLE_UNSIGNED", "The policy bundle has no proof.")
    try:
        # The key that the proof names is never read: a forger would name their own.
        if not signed_by(issuer, statement(KIND, as_sent, without="proof"), proof.get("signature")):
            raise Blocked("POLICY_BUNDLE_SIGNATURE_INVALID", "The pinned issuer did not sign this bundle.")
        bundle = Bundle.model_validate(as_sent)
    except (ValueError, RecursionError) as error:
        cause = field_problems(error) if isinstance(error, ValidationError) else error
        raise Blocked("POLICY_BUNDLE_MALFORMED", f"The policy bundle is malformed. {cause}") from None
    if bundle.subject != subject:
        raise Blocked("BUNDLE_SUBJECT_MISMATCH", "The policy bundle is another agent's.")
    if not -MAX_AHEAD_S <= now - bundle.issued_at.timestamp() <= bundle.max_staleness.total_seconds():
        raise Blocked("POLICY_BUNDLE_STALE", "The policy bundle is out of date, so it may hide a revocation.")
    return bundle
