"""Starts the whole stack, runs the probe's checks on it, and checks that nothing is left afterwards."""

from collections.abc import Iterator

import psutil

from labkit.course.trial import Step
from labkit.probe import browsers
from labkit.probe.access import Access
from labkit.probe.card import check_validity
from labkit.probe.discovery import find_card
from labkit.probe.interfaces import choose_interfaces
from labkit.probe.results import CheckResult, Finding, Passed, StopProbe
from labkit.probe.target import connect
from labkit.wire.client import TIMEOUT_S, client_for
from stack.launcher import Stack

QUESTION = "What is the status of the inventory service?"


def smoke(profile: str) -> Iterator[Step]:
    with Stack(profile=profile) as stack, client_for(stack) as http:
        pids = stack.pids
        yield Step(True, "Gateway", stack.gateway_name, "", stack.binary.warning if stack.binary else "")
        ready = http.get(f"{stack.urls['ready']}/healthz/ready")
        yield Step(ready.is_success, "Readiness", f"HTTP {ready.status_code}", "HTTP 200")
        try:
            yield from _through_the_gateway(stack)
        except StopProbe as stop:
            yield from map(_step, stop.findings)
        protocols = {line["protocol"] for line in stack.access_log() if line.get("http.status") == 200}
        logged = sorted(protocols - {"http"})
        yield Step(logged == ["a2a", "llm", "mcp"], "The access log", ", ".join(logged), "a2a, llm, mcp")
    left = [name for name, pid in pids.items() if _is_running(pid)]
    if stack.state.exists():
        left.append(str(stack.state))
    yield Step(not left, "Left behind", ", ".join(left) or "nothing", "Nothing")


def _is_running(pid: int) -> bool:
    """The real gateway is killed with its parent, so it stays in the list until the system removes it."""
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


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
        got = reply.state or reply.summary
        yield Step(reply.state == "completed", "A message through the gateway", got, "A completed task")


def _step(result: CheckResult) -> Step:
    if isinstance(result, Finding):
        return Step(False, result.kind.title, result.evidence, result.kind.fix)
    return Step(isinstance(result, Passed), result.check, result.evidence, "An answer")
