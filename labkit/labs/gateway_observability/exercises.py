import json
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.wire import telemetry

_CHAT = "/v1/chat/completions"
_HELLO = {"model": "lab-model", "messages": [{"role": "user", "content": "Repeat after me: hello"}]}


def _two_listeners(first: str, second: str, bucket: int) -> str:
    """Both lead to the model, and each has a bucket that no check outlasts."""
    limit = {"maxTokens": bucket, "tokensPerFill": bucket, "fillInterval": "24h"}
    return json.dumps(
        {
            "config": {"logging": {"format": "json"}, "tracing": {"otlpEndpoint": "http://localhost:4317"}},
            "gateways": {first: {"port": 4000}, second: {"port": 3000}},
            "routes": [
                {
                    "gateways": name,
                    "policies": {"localRateLimit": [limit]},
                    "backends": [{"host": "localhost:11434"}],
                }
                for name in (first, second)
            ],
        }
    )


def check_who_refused(find: Callable[..., Any], trial: Trial) -> None:
    one, two = trial.word(), trial.word()
    stack, http = trial.start(["gateway", "model"], config=_two_listeners(one, two, bucket=3))
    origins = {one: stack.urls["gateway_llm"], two: stack.urls["gateway_mcp"]}
    healthy, limited, relayed, unreachable = (trial.random.randbytes(16).hex() for _ in range(4))

    def send(listener: str, trace_id: str, body: Any = _HELLO) -> None:
        http.post(
            origins[listener] + _CHAT, json=body, headers={"traceparent": f"00-{trace_id}-{'1' * 16}-01"}
        )

    http.post(origins[one] + _CHAT, json={})  # A failure that belongs to no trace.
    send(one, healthy)
    send(one, limited)
    send(two, relayed, body={})
    send(one, limited)
    send(two, healthy)
    stack.kill("model")
    send(two, unreachable)
    send(one, unreachable)

    lines = stack.access_log()
    cases = [
        (limited, [one, "RateLimit"]),
        (healthy, None),
        (relayed, [two, "Upstream"]),
        (unreachable, [two, "UpstreamFailure"]),
    ]
    # The first round has a fixed order, so that the feedback is the same on every run.
    for trace_id, wanted in cases + trial.random.sample(cases, len(cases)):
        own = [
            json.dumps({key: line[key] for key in ("listener", "http.status", "reason") if key in line})
            for line in lines
            if line.get("trace.id") == trace_id
        ]
        trial.doing = tried = "\n".join(
            [f"A log of {len(lines)} lines, of which these are in the trace:", *own]
        )
        got = find(lines, trace_id)
        trial.expect(got == wanted, tried, repr(got), repr(wanted))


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
    stack, http = trial.start(
        ["gateway", "model"], config=_two_listeners(trial.word(), trial.word(), bucket=2)
    )
    one, two = stack.urls["gateway_llm"], stack.urls["gateway_mcp"]
    scrapes = [telemetry.metric_rows(stack)]

    def between_scrapes(story: str, origins: list[str]) -> None:
        replies = [http.post(origin + _CHAT, json=_HELLO) for origin in origins]
        refused = sum(reply.text == "rate limit exceeded" for reply in replies)
        scrapes.append(telemetry.metric_rows(stack))
        got = count(*scrapes[-2:])
        trial.expect(got == refused, f"Between the scrapes, {story}", repr(got), str(refused))

    def some(origin: str) -> list[str]:
        return [origin] * trial.random.randint(2, 6)

    between_scrapes("two requests were answered", [one, one])
    between_scrapes("a bucket refused requests for the first time", some(one))
    between_scrapes("the same bucket refused some more", some(one))
    stack.call("model", "script", behaviour="error", status=429)
    between_scrapes("the model itself answered 429 twice, and the gateway passed that on", [two, two])
    between_scrapes("buckets on two listeners refused requests", some(one) + some(two))
    between_scrapes("nothing happened", [])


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


def check_failure_log(config: str, trial: Trial) -> None:
    stack, http = trial.start(["gateway", "model"], config=config)

    def send(story: str, path: str, status: int) -> None:
        team, customer, earlier = trial.word(), trial.word(), len(stack.access_log())
        address = f"{customer}@shop.example"
        reply = http.post(
            f"{stack.urls['gateway_llm']}{path}?{trial.word()}={address}",
            json=_HELLO | {"messages": [{"role": "user", "content": address}]},
            headers={"x-team": team, "x-customer": address},
        )
        tried = f"Team {team} posts to {path}, and {story}"
        if reply.status_code != status:
            trial.expect(False, tried, reply, f"HTTP {status}, as before your change")
        lines = stack.access_log()[earlier:]
        got = json.dumps(lines[0]) if lines else "No line"
        if status < 400:
            return trial.expect(not lines, tried, "A line in the log" if lines else got, "No line")
        named = lines and (lines[0].get("team"), lines[0].get("path"), lines[0].get("http.status")) == (
            team,
            path,
            status,
        )
        trial.expect(named, tried, got, f"A line with team {team}, path {path} and http.status {status}")
        return trial.expect(
            customer not in got,
            f"Looking in that line for {address}",
            got if customer in got else "It is not there",
            "No trace of the address",
        )

    send("the model answers 200", _CHAT, 200)
    send("the model answers 404", f"/{trial.word()}", 404)
    stack.call("model", "script", behaviour="error", status=400)
    send("the model answers 400", _CHAT, 400)
    stack.kill("model")
    send("the gateway answers 503 because the model is down", _CHAT, 503)


FAILURE_LOG = Exercise(
    id="failure_log",
    title="a log worth keeping",
    takes="text",
    check=check_failure_log,
    hints=[
        "The filter says which lines to keep: `response.code >= 400`.",
        'Add a field beside `path`: `team: request.headers["x-team"]`.',
        "`request.path` has no query in it, but the standard field `http.path` has. List that one under "
        "`remove`.",
    ],
)
