"""What the guard decides, and the A2A task state that says so."""

from dataclasses import dataclass
from enum import IntEnum

# The caller can fix these by signing again, so the task stays open. The list is agentsafe-guard's.
AUTHENTICATION_FAILURES = frozenset(
    {
        "MAGP_ENVELOPE_MISSING",
        "MALFORMED_REQUEST",
        "SIGNATURE_INVALID",
        "CONTEXT_SIGNATURE_INVALID",
        "CONTEXT_SIGNATURE_REQUIRED",
        "REQUEST_EXPIRED",
        "BUNDLE_SUBJECT_MISMATCH",
        "POLICY_BUNDLE_UNSIGNED",
        "POLICY_BUNDLE_STALE",
        "POLICY_BUNDLE_SIGNATURE_INVALID",
    }
)


class Decision(IntEnum):
    """In order of strictness."""

    ALLOW = 0
    OBSERVE = 1
    ESCALATE = 2
    BLOCK = 3


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    code: str
    detail: str
    escalation_id: str | None = None
    receipt: str | None = None  # The hash of this verdict's audit record.

    @property
    def allowed(self) -> bool:
        return self.decision < Decision.ESCALATE

    def __bool__(self) -> bool:
        """A refusal is false, so that `if verdict:` cannot let it through."""
        return self.allowed

    @property
    def state(self) -> str:
        if self.allowed:
            return "TASK_STATE_WORKING"
        if self.decision is Decision.ESCALATE:
            return "TASK_STATE_INPUT_REQUIRED"
        return "TASK_STATE_AUTH_REQUIRED" if self.code in AUTHENTICATION_FAILURES else "TASK_STATE_REJECTED"

    @property
    def metadata(self) -> dict[str, str | None]:
        return {
            "decision": self.decision.name.lower(),
            "reasonCode": self.code,
            "escalationId": self.escalation_id,
            "receipt": self.receipt,
        }


AUTHORIZED = Verdict(Decision.ALLOW, "AUTHORIZED", "The policy allows this request.")
REPLAYED = "REQUEST_REPLAYED", "This nonce has been used. Sign a new request."


class Blocked(Exception):
    """A check blocks the request. The library's entry points return its verdict and never raise it."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"{code}: {detail}")
        self.verdict = Verdict(Decision.BLOCK, code, detail)
