"""Runs cases. Each gets an agent of its own and a fresh world, with no gateway in between."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx

from labkit.evaluation.cases import Case
from labkit.evaluation.fold import Result, Usage, fold
from labkit.evaluation.scoring import Check, score, state_check
from labkit.evaluation.transports import Transport, send
from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import IDENTITY_HEADER, Stack

# The agent's call cap starts again with each approval, so it cannot end a model that keeps on asking.
MAX_APPROVALS = 20


@dataclass(frozen=True)
class CaseResult:
    id: str
    checks: list[Check]
    result: Result
    usage: Usage  # This covers the whole case, with its earlier messages.

    @property
    def passed(self) -> bool:
        return all(check.ok for check in self.checks)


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
    ask = partial(send, http, origin, transport)
    session: dict[str, Any] = {}
    spent = Usage()
    for number, text in enumerate(case.earlier, 1):
        result = fold(ask(a2a.message(text, "1.0", **session)))
        spent += result.usage
        if not (check := state_check(f"earlier message {number}", "completed", result)).ok:
            return CaseResult(case.id, [check], result, spent)
        session = {"contextId": result.context_id}

    events = ask(a2a.message(case.ask, "1.0", **session))
    for _ in range(MAX_APPROVALS if case.approve or case.deny else 0):
        if not (paused := _paused_task(events)):
            break
        reply = a2a.confirm(paused, case.approve, confirmed=not case.deny, version="1.0")
        events += ask(reply["params"]["message"])
    result = fold(events)
    return CaseResult(case.id, score(case, result), result, spent + result.usage)


def _paused_task(events: list[a2a.Json]) -> a2a.Json | None:
    kind, last = a2a.unwrap(events[-1]) if events else ("none", {})
    if (
        kind in ("task", "status-update")
        and a2a.state(last) == "input-required"
        and a2a.pending_confirmation(last)
    ):
        return {"id": last.get("taskId"), **last}
    return None
