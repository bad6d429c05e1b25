"""Starts the whole stack, puts the probe's checks to it, and proves that it is gone afterwards."""

from collections.abc import Iterator

import psutil

from labkit.course.trial import Step
from labkit.probe import browsers
from labkit.probe.access import Access
from labkit.probe.card import check_validity
from labkit.probe.discovery import find_card
from labkit.probe.interfaces import choose_interfaces
from labkit.probe.outcomes import Finding, Halt, Outcome, Passed
from labkit.probe.target import connect
from labkit.wire.client import TIMEOUT_S, client_for
from stack.launcher import Stack

QUESTION = "What is the status of the inventory service?"


def smoke(profile: str) -> Iterator[Step]:
    with Stack(profile=profile) as stack, client_for(stack) as http:
        pids = stack.pids
        ready = http.get(f"{stack.urls['ready']}/healthz/ready")
        yield Step(ready.is_success, "Readiness", f"HTTP {ready.status_code}", "HTTP 200")
        try:
            yield from _through_the_gateway(stack)
        except Halt as halt:
            yield from map(_step, halt.findings)
        seen = sorted(
            {line["protocol"] for line in stack.access_log() if line.get("http.status") == 200} - {"http"}
        )
        yield Step(seen == ["a2a", "llm", "mcp"], "The access log", ", ".join(seen), "a2a, llm, mcp")
    left = [name for name, pid in pids.items() if psutil.pid_exists(pid)]
    left += [str(stack.state)] * stack.state.exists()
    yield Step(not left, "Left behind", ", ".join(left) or "nothing", "Nothing")


def _through_the_gateway(stack: Stack) -> Iterator[Step]:
    urls, token = stack.urls, stack.token("ops-admin")
    with connect(urls["gateway_a2a"], token, ca=stack.credentials.ca, timeout=TIMEOUT_S) as target:
        card = find_card(target)
        yield from map(_step, check_validity(card))
        interfaces, _ = choose_interfaces(target, card)
        access = Access.measure(interfaces[0])
        yield from map(_step, browsers.check_own_page(card, access, urls["web"]))
        yield from map(_step, browsers.check_foreign_pages(access, [urls["web"]]))
        reply = access.interface.call("send", access.interface.message(QUESTION))
        yield Step(
            reply.state == "completed",
            "A message through the gateway",
            reply.state or reply.said,
            "A completed task",
        )


def _step(outcome: Outcome) -> Step:
    if isinstance(outcome, Finding):
        return Step(False, outcome.kind.title, outcome.evidence, outcome.kind.fix)
    return Step(isinstance(outcome, Passed), outcome.check, outcome.evidence, "An answer")
