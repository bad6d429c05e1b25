"""Hold, promote or roll back, judged on lines that a gateway has really logged."""

import json
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer
from labkit.course.stub_server import StubResponse
from labkit.labs.promotion_and_rollback.versions import ADDRESSES, route_config, start_stubs, task_reply
from labkit.wire import a2a

Counts = dict[str, int]  # How many lines there are of each kind.
CARD, NO_ROUTE, ELSEWHERE = "card fetches", "with no route", "failed at localhost:8082"
_OTHER_METHODS = {f"calls of {method}": method for method in ("tasks/get", "message/sendLater")}
_REPLIES = {
    **{state: task_reply(state) for state in ("completed", "input-required", "failed", "rejected")},
    "HTTP 503": StubResponse("unavailable", "text/plain", 503),
    "JSON-RPC errors": StubResponse(
        '{"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "No"}}'
    ),
    CARD: StubResponse('{"name": "agent", "url": "http://localhost/"}'),
}


def _one_line_of_each_kind(trial: Trial) -> dict[str, a2a.Json]:
    """They differ between the versions only in `endpoint`, so one version is enough."""
    route = {"hostnames": ["desk.example"], "policies": {"a2a": {}}, "backends": [{"host": "localhost:8080"}]}
    stack, http, stubs = start_stubs(trial, route_config(route))
    url, host = stack.urls["gateway_a2a"], {"Host": "desk.example"}
    for kind, reply in _REPLIES.items():
        stubs["stable"].reply = reply
        if kind == CARD:
            http.get(url + a2a.CARD_PATH, headers=host)
        else:
            http.post(url, json=a2a.send("Report."), headers=host)
    stubs["stable"].reply = _REPLIES["completed"]
    for method in _OTHER_METHODS.values():
        http.post(url, json=a2a.rpc(method, id="t"), headers=host)
    http.post(url, json=a2a.send("Report."))
    kinds = [*_REPLIES, *_OTHER_METHODS, NO_ROUTE]
    lines = dict(zip(kinds, stack.access_log()[-len(kinds) :], strict=True))
    return lines | {ELSEWHERE: lines["failed"] | {"endpoint": "localhost:8082"}}


def check_canary_decision(decide: Callable[..., Any], trial: Trial) -> None:
    samples = _one_line_of_each_kind(trial)

    def expect(
        probe: str, wanted: str, stable: Counts, candidate: Counts, minimum: int = 16, margin: float = 0.125
    ) -> None:
        trial.probe(probe)
        lines, told = [], []
        for version, counts in (("stable", stable), ("candidate", candidate)):
            for kind, count in counts.items():
                endpoint = {} if kind in (NO_ROUTE, ELSEWHERE) else {"endpoint": ADDRESSES[version]}
                lines += [samples[kind] | endpoint] * count
            listed = [
                f"{count} {kind}"
                for kind, count in counts.items()
                if count and kind not in (NO_ROUTE, ELSEWHERE)
            ]
            told.append(f"{version.capitalize()}: {', '.join(listed) or 'no lines'}.")
        if lost := stable.get(NO_ROUTE):
            told.append(f"{lost} more lines have no endpoint, such as {json.dumps(samples[NO_ROUTE])}.")
        if others := stable.get(ELSEWHERE):
            told.append(f"{others} more messages {ELSEWHERE}.")
        trial.random.shuffle(lines)
        tried = f"minimum={minimum}, margin={margin}. {' '.join(told)}"
        got = call_answer(trial, tried, decide, lines, minimum, margin)
        trial.expect(got == wanted, tried, repr(got), repr(wanted))

    def tasks(total: int, failed: int = 0) -> Counts:
        return {"completed": total - failed, "failed": failed}

    few, many = trial.random.randint(5, 15), trial.random.randint(70, 120)
    expect("promotes-a-good-candidate", "promote", tasks(many), tasks(32))
    expect("rolls-back-failed-tasks", "roll back", tasks(many), tasks(32, 16))
    expect("minimum-is-enough", "promote", tasks(few), tasks(few), few)
    expect("holds-on-few-for-the-candidate", "hold", tasks(many), tasks(few - 1), few)
    expect("holds-on-few-for-the-candidate", "hold", tasks(many), tasks(few - 1, few - 1), few)
    expect("holds-on-few-for-the-candidate", "hold", tasks(many), {}, few)
    expect("holds-on-few-for-stable", "hold", tasks(few - 1), tasks(many), few)
    expect("holds-on-few-for-stable", "hold", {}, tasks(many, many), few)
    for kind in (CARD, *_OTHER_METHODS):
        expect("counts-only-messages", "hold", tasks(many), tasks(few - 1) | {kind: many}, few)
    expect("counts-only-messages", "promote", tasks(many), tasks(32) | {CARD: many})
    expect("counts-only-messages", "roll back", tasks(16) | {CARD: many}, tasks(32, 16))
    expect("skips-lines-with-no-endpoint", "promote", tasks(many) | {NO_ROUTE: many}, tasks(32))
    expect("skips-lines-with-no-endpoint", "roll back", tasks(16) | {NO_ROUTE: many}, tasks(32, 16))
    expect("skips-other-endpoints", "promote", tasks(many) | {ELSEWHERE: many}, tasks(32))
    expect("skips-other-endpoints", "roll back", tasks(16) | {ELSEWHERE: many}, tasks(32, 16))
    expect("a-pause-is-no-failure", "promote", tasks(many), tasks(16) | {"input-required": 16})
    for kind in ("HTTP 503", "JSON-RPC errors", "rejected"):
        expect("anything-else-is-a-failure", "roll back", tasks(many), tasks(8) | {kind: 8})
    expect("compares-rates-not-counts", "roll back", tasks(256, 16), tasks(16, 8))
    expect("holds-when-both-fail", "hold", tasks(128, 64), tasks(32, 16))
    expect("holds-when-both-fail", "hold", tasks(128, 120), tasks(32, 16))
    expect("promotes-a-repair", "promote", tasks(128, 64), tasks(32))
    # Each total is a power of two, so the rates are exact however an answer works them out.
    for margin, allowed in ((0.125, 8), (0.25, 16)):
        for probe, wanted, of_stable, of_candidate in (
            ("rate-may-equal-the-margin", "promote", 8, allowed),
            ("rate-over-the-margin-holds", "hold", 8, allowed + 1),
            ("gap-may-equal-the-margin", "hold", 8, allowed + 4),
            ("gap-over-the-margin-rolls-back", "roll back", 7, allowed + 4),
        ):
            expect(probe, wanted, tasks(128, of_stable), tasks(64, of_candidate), margin=margin)


CANARY_DECISION = Exercise(
    id="canary_decision",
    title="decide from the log",
    takes="function",
    check=check_canary_decision,
    hints=[
        "First make one list for each version, with True for each message that failed and False for each "
        "that did not. Its length is the count, and its mean is the failure rate.",
        "Read fields with `line.get(...)`, because a line may lack any of them. A message with no task state "
        "has failed.",
        "Test the counts before you divide. Then compare `candidate_rate - stable_rate` with `margin`, and "
        "last `candidate_rate` alone.",
    ],
)
