"""The receiver's side: check a message before a skill runs, whatever the caller says it has checked."""

import functools
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stack.guard.core import evaluate
from stack.guard.issuer_client import IssuerClient
from stack.guard.keys import SigningKey
from stack.guard.ledger import Ledger
from stack.guard.policy import Policy
from stack.guard.request import Request, authenticate
from stack.guard.verdict import REPLAYED, Blocked, Decision, Verdict
from stack.guard.wire import timestamp

log = logging.getLogger(__name__)
GUARD_ERROR = Verdict(Decision.BLOCK, "GUARD_ERROR", "The guard failed, so it refuses. See its log.")
APPROVED = Verdict(Decision.ALLOW, "ESCALATION_APPROVED", "The owner approved this request.")


@dataclass(frozen=True)
class GuardResult:
    verdict: Verdict
    request: Request | None  # It is None unless the signatures were valid.
    result: Any = None  # What the handler returned, if it ran.

    def __bool__(self) -> bool:
        return self.verdict.allowed


Guarded = Callable[[Any], Awaitable[GuardResult]]


@dataclass(frozen=True)
class Guard:
    key: SigningKey  # Its DID is the audience that callers sign for, and it signs the audit trail.
    issuer: IssuerClient
    ledger: Ledger
    clock: Callable[[], float] = time.time

    def skill(self, skill_id: str) -> Callable[[Callable[[Request], Any]], Guarded]:
        """Turn a handler of requests into a handler of messages that runs it only on an allow.

        The handler never sees the message, so it cannot act on anything that was not signed.
        """

        def decorate(handler: Callable[[Request], Any]) -> Guarded:
            @functools.wraps(handler)
            async def guarded(message: Any) -> GuardResult:
                outcome = await self.verify(message, skill_id)
                if not (outcome.verdict.allowed and outcome.request):
                    return outcome
                result = handler(outcome.request)
                return replace(outcome, result=await result if inspect.isawaitable(result) else result)

            return guarded

        return decorate

    async def verify(self, message: Any, skill_id: str) -> GuardResult:
        """Decide on a message, as JSON. The nonce is used up, and an allow is charged to the budget."""
        request, now = None, self.clock()
        try:
            request = authenticate(message, skill=skill_id, audience=self.key.did, now=now)
            # The signatures are checked first, so that a forged copy cannot use up the real nonce.
            if not self.ledger.use_once(request.sender, request.nonce):
                raise Blocked(*REPLAYED)
            policies = await self.issuer.policies(request, now)
            if request.authorization_id:
                await self.issuer.check_approval(request, now)
            with self.ledger.transaction():  # No await in here: the check and the charge are one step.
                verdict = self._decide(request, policies, now)
                if verdict.allowed:
                    self.ledger.charge(request)
                    return self._record(verdict, request, now)
            if verdict.decision is Decision.ESCALATE:
                verdict = replace(verdict, escalation_id=await self.issuer.escalate(message))
        except Blocked as refusal:
            verdict = refusal.verdict
        except Exception:
            log.exception("The guard failed")
            verdict = GUARD_ERROR
        try:
            with self.ledger.transaction():
                return self._record(verdict, request, now)
        except Exception:
            log.exception("The guard could not record %s", verdict.code)
            return GuardResult(GUARD_ERROR, request)

    def _decide(self, request: Request, policies: Mapping[str, Policy], now: float) -> Verdict:
        verdict = evaluate(request, policies, self.ledger.spent(request), now)
        if request.authorization_id is None or verdict.decision is Decision.BLOCK:
            return verdict  # An approval lifts an escalation, never a block.
        if not self.ledger.use_once("approvals", request.authorization_id):
            raise Blocked("AUTHORIZATION_ALREADY_CLAIMED", "This approval has been used.")
        return APPROVED

    def _record(self, verdict: Verdict, request: Request | None, now: float) -> GuardResult:
        entry = {
            "at": timestamp(now),
            "decision": verdict.decision.name.lower(),
            "reasonCode": verdict.code,
            "escalationId": verdict.escalation_id,
        }
        if request:  # A forged envelope can name anyone, so its claims stay out of the trail.
            entry |= request.summary | {"nonce": request.nonce, "authorizationId": request.authorization_id}
        return GuardResult(replace(verdict, receipt=self.ledger.append(entry, self.key)), request)
