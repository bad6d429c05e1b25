"""Two functions, tried on the log and the counters of a real gateway."""

import json
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.stub_server import StubResponse, stub_server
from labkit.observe import telemetry
from labkit.wire import chat


class _TwoListeners:
    """It has two listeners with fresh names. The path of a request decides who answers it."""

    def __init__(self, trial: Trial) -> None:
        self.one, self.two = trial.word(), trial.word()
        self._backend = trial.cleanup.enter_context(stub_server())
        self.stack, self._http = trial.start(["gateway"], config=self._config())

    def send(
        self, listener: str, path: str, trace_id: str = "", status: int = 200, method: str = "POST"
    ) -> None:
        """`status` is what the backend answers, if the request reaches it."""
        self._backend.reply = StubResponse("{}", status=status)
        origin = self.stack.urls["gateway_llm" if listener == self.one else "gateway_mcp"]
        headers = {"traceparent": f"00-{trace_id}-{'1' * 16}-01"} if trace_id else {}
        self._http.request(method, origin + path, json=chat.request("hello"), headers=headers)

    def _config(self) -> str:
        backend = {"host": self._backend.address}
        model = {"name": "model", "hostOverride": "localhost:11434", "provider": {"openAI": {}}}
        guard = {"regex": {"action": "reject", "rules": [{"pattern": "."}]}, "rejection": {"status": 429}}
        paths = {
            "/backend": ({}, backend),
            "/limited": ({"localRateLimit": [{"maxTokens": 0, "fillInterval": "60s"}]}, backend),
            "/forbidden": ({"authorization": {"rules": ["false"]}}, backend),
            "/guarded": ({"ai": {"promptGuard": {"request": [guard]}}}, {"ai": model}),
            "/down": ({}, {"ai": model}),  # This stack runs no model.
        }
        routes = [
            {
                "gateways": [self.one, self.two],
                "matches": [{"path": {"exact": path}}],
                "policies": policies,
                "backends": [target],
            }
            for path, (policies, target) in paths.items()
        ]
        process = {"logging": {"format": "json"}, "tracing": {"otlpEndpoint": "http://localhost:4317"}}
        gateways = {self.one: {"port": 4000}, self.two: {"port": 3000}}
        return json.dumps({"config": process, "gateways": gateways, "routes": routes})


def check_who_refused(find: Callable[..., Any], trial: Trial) -> None:
    gateway = _TwoListeners(trial)
    one, two = gateway.one, gateway.two

    def trace(*requests: tuple[str, str, int]) -> str:
        trace_id = trial.random.randbytes(16).hex()
        for listener, path, status in requests:
            gateway.send(listener, path, trace_id, status)
        return trace_id

    def expect(probe: str, trace_id: str, wanted: list[str] | None) -> None:
        trial.probe(probe)
        lines = gateway.stack.access_log()
        own = [
            json.dumps({key: line[key] for key in ("listener", "http.status", "reason") if key in line})
            for line in lines
            if line.get("trace.id") == trace_id
        ]
        got = find(lines, trace_id)
        tried = "\n".join([f"A log of {len(lines)} lines, of which {len(own)} are in the trace:", *own])
        trial.expect(got == wanted, tried, repr(got), repr(wanted))

    # The log grows as the probes go on, so that each adds one difficulty.
    healthy, limited, down = (two, "/backend", 200), (one, "/limited", 200), (two, "/down", 200)
    first = trace(healthy, limited, healthy)
    expect("finds-the-refusal", first, [one, "RateLimit"])
    expect("other-traces-ignored", trace(healthy), None)
    expect("unknown-trace-is-none", trace(), None)
    expect("backend-failure-is-upstream", trace((two, "/backend", 500)), [two, "Upstream"])
    expect("status-400-counts", trace((one, "/backend", 400)), [one, "Upstream"])
    expect("status-399-does-not-count", trace((one, "/backend", 399)), None)
    expect("first-failure-wins", trace(down, limited), [two, "UpstreamFailure"])
    expect("first-failure-wins", trace((one, "/backend", 404), down), [one, "Upstream"])
    gateway.send(one, "/limited")
    expect("line-without-a-trace", trace((two, "/forbidden", 200)), [two, "Authorization"])
    expect("whole-log-searched", first, [one, "RateLimit"])


WHO_REFUSED = Exercise(
    id="who_refused",
    title="find who refused",
    takes="function",
    check=check_who_refused,
    hints=[
        "Other people's requests are in the log too. Keep only the lines whose `trace.id` is yours.",
        'A field with no value is left out of its line, so use `line.get("trace.id")`.',
        'Loop over the lines in order. At the first in your trace with `line["http.status"] >= '
        '400`, return `[line["listener"], line.get("reason", "Upstream")]`.',
    ],
)


def check_refusals_between(count: Callable[..., Any], trial: Trial) -> None:
    gateway = _TwoListeners(trial)
    one, two = gateway.one, gateway.two
    gateway.send(one, "/backend")  # A table made from an empty scrape would lack the labels' columns.
    scrapes = [telemetry.metric_rows(gateway.stack)]

    def expect(probe: str, story: str, refused: int) -> None:
        trial.probe(probe)
        scrapes.append(telemetry.metric_rows(gateway.stack))
        got = count(*scrapes[-2:])
        right = got == refused and not isinstance(got, bool)
        trial.expect(right, f"Between the scrapes, {story}", repr(got), str(refused))

    def refuse_some(listener: str, method: str = "POST") -> int:
        refused = trial.random.randint(2, 6)
        for _ in range(refused):
            gateway.send(listener, "/limited", method=method)
        return refused

    gateway.send(one, "/backend")
    expect("answers-not-counted", "a request was answered", 0)
    expect("counts-a-new-series", "a bucket refused requests for the first time", refuse_some(one))
    expect("counts-only-the-increase", "the same bucket refused some more", refuse_some(one))
    refused = refuse_some(one) + refuse_some(one, "GET") + refuse_some(two)
    expect("adds-up-every-series", "buckets refused requests of two methods, on two listeners", refused)
    gateway.send(two, "/backend", status=429)
    expect("backend-429-not-counted", "a backend answered 429, and the gateway passed that on", 0)
    for path in ("/down", "/forbidden", "/guarded", "/nowhere"):
        gateway.send(two, path)
    story = "a backend was down, a rule and a prompt guard each refused a request, and one had no route"
    expect("other-reasons-not-counted", story, 0)


REFUSALS_BETWEEN = Exercise(
    id="refusals_between",
    title="count the refusals",
    takes="function",
    check=check_refusals_between,
    hints=[
        "Several metrics share the same labels, and some count bytes or seconds. You want the `name` "
        "`agentgateway_requests_total`.",
        "A backend can answer 429 too. The label `reason` is `RateLimit` only when the gateway's own bucket "
        "refused.",
        "Add up the matching rows of each scrape, and subtract the earlier total from the later. A series "
        "that is not there yet adds nothing.",
    ],
)
