"""The caller's own check, before it sends. It saves a round trip; no receiver relies on it."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from stack.guard.bundle import open_bundle
from stack.guard.core import evaluate
from stack.guard.request import authenticate_as_addressed
from stack.guard.verdict import Blocked, Verdict


def gate(
    message: Any, bundles: Mapping[str, Any], *, issuer: str, now: float, spent: float | Decimal = 0
) -> Verdict:
    """Judge a signed message by its agents' bundles, keyed by DID, and by what the caller thinks it spent."""
    try:
        request = authenticate_as_addressed(message, now)
        policies = {
            agent: open_bundle(bundles[agent], subject=agent, issuer=issuer, now=now)
            for agent in request.agents
            if agent in bundles
        }
    except Blocked as refusal:
        return refusal.verdict
    return evaluate(request, policies, {request.first_caller: Decimal(str(spent))}, now)
