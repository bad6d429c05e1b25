"""Runs cases. Each gets an agent of its own and a fresh world, with no gateway in between."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

import httpx

from labkit.evaluation.cases import Case
from labkit.evaluation.fold import Result, Usage, fold
from labkit.evaluation.scoring import Check, lists_every_write, score, state_check
from labkit.evaluation.transports import Transport, send
from labkit.views.base import counted
from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import IDENTITY_HEADER, Stack

# The agent's call cap starts again with each approval, so it cannot end a model that keeps on asking.
MAX_APPROVALS = 20
Ask = Callable[..., list[a2a.Json]]  # It takes text or a part, and then taskId and contextId by name.
Verdict = Literal["passed", "failed", "unverified"]


@dataclass(frozen=True)
class CaseResult:
    id: str
    checks: list[Check]
    result: Result
    usage: Usage  # This covers the whole case, with its earlier messages.
    run: int = 1  # Which repeat of the case this is.

    @property
    def passed(self) -> bool:
        return all(check.ok for check in self.checks)

    @property
    def verdict(self) -> Verdict:
        if any(check.verified and not check.ok for check in self.checks):
            return "failed"
        return "passed" if self.passed else "unverified"


def evaluate(
    case: Case,
    transport: Transport = "a2a",
    model_url: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> CaseResult:
    with fresh_agent(model_url, settings) as (stack, http):
        return run_case(case, http, stack.urls["agent"], transport)


@contextmanager
def fresh_agent(
    model_url: str | None = None, settings: Mapping[str, object] | None = None
) -> Iterator[tuple[Stack, httpx.Client]]:
    services = ["agent", "tools"] if model_url else ["agent", "tools", "model"]
    settings = {
        "AGENT_A2A_STREAMING": True,
        **(settings or {}),
        "AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER,
    }
    with Stack(services, settings=settings, model_url=model_url) as stack, client_for(stack) as http:
        yield stack, http


def run_case(case: Case, http: httpx.Client, origin: str, transport: Transport = "a2a") -> CaseResult:
    """Run one case against the agent at `origin`, without resetting its data."""
    return converse(case, partial(send, http, origin, transport))


def converse(case: Case, ask: Ask, only_listed_writes: bool = False) -> CaseResult:
    """Send a case's messages and score the result. On real data, approve only the writes that it lists."""
    session: dict[str, str] = {}
    spent = Usage()
    for number, text in enumerate(case.earlier, 1):
        result = fold(ask(text, **session))
        spent += result.usage
        if not (check := state_check(f"earlier message {number}", "completed", result)).ok:
            return CaseResult(case.id, [check], result, spent)
        session = _ids(contextId=result.context_id)

    events, replies, decisions = ask(case.ask, **session), list(case.replies), 0
    while (result := fold(events)).state == "input-required" and not result.error:
        ids = _ids(taskId=result.task_id, contextId=result.context_id)
        if paused := _awaiting_confirmation(events):
            approves = case.approve and (not only_listed_writes or lists_every_write(case, result))
            if not (approves or case.deny) or decisions == MAX_APPROVALS:
                break
            decisions += 1
            events += ask(a2a.decision(paused, case.approve, confirmed=not case.deny), **ids)
        elif replies:
            events += ask(replies.pop(0), **ids)
        else:
            break
    checks = score(case, result)
    if case.replies:
        asked = len(case.replies) - len(replies)
        wanted = counted(len(case.replies), "question")
        checks.append(Check("replies", not replies, wanted, counted(asked, "question")))
    return CaseResult(case.id, checks, result, spent + result.usage)


def _ids(**ids: str | None) -> dict[str, str]:
    return {name: value for name, value in ids.items() if value}


def _awaiting_confirmation(events: list[a2a.Json]) -> a2a.Json | None:
    kind, last = a2a.unwrap(events[-1])
    return last if kind in ("task", "status-update") and a2a.pending_confirmation(last) else None
