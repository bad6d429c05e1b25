"""Starts the whole stack, proves that it works, and proves that it is gone afterwards."""

import json
from collections.abc import Iterator

import psutil

from labkit.course.exercises import Step
from labkit.wire import a2a
from labkit.wire.client import client_for
from labkit.wire.cors import browser_fetch
from stack.launcher import Stack


def smoke(profile: str) -> Iterator[Step]:
    with Stack(profile=profile) as stack, client_for(stack) as http:
        urls, pids = stack.urls, stack.pids
        ready = http.get(f"{urls['ready']}/healthz/ready")
        yield Step(ready.is_success, "Readiness", f"HTTP {ready.status_code}", "HTTP 200")

        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {stack.token('ops-admin')}"}
        body = json.dumps(a2a.send("What is the status of the inventory service?"))
        ours = browser_fetch(http, urls["gateway_a2a"], urls["web"], "POST", headers, body)
        yield Step(ours.readable, "CORS from the web client", ours.reason, "A reply that the page can read")
        foreign = browser_fetch(http, urls["gateway_a2a"], "http://evil.invalid", "POST", headers, body)
        yield Step(foreign.response is None, "CORS from a foreign page", foreign.reason, "A failed preflight")

        try:
            outcome = a2a.state(a2a.task(ours.response)) if ours.response else "never sent"
        except ValueError as error:
            outcome = str(error)
        yield Step(outcome == "completed", "A message through the gateway", outcome, "A completed task")
        seen = sorted(
            {line["protocol"] for line in stack.access_log() if line.get("http.status") == 200} - {"http"}
        )
        yield Step(seen == ["a2a", "llm", "mcp"], "The access log", ", ".join(seen), "a2a, llm, mcp")
    left = [name for name, pid in pids.items() if psutil.pid_exists(pid)] + [
        str(stack.state)
    ] * stack.state.exists()
    yield Step(not left, "Left behind", ", ".join(left) or "nothing", "Nothing")
