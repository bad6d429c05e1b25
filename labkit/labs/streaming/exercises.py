import json
import select
from collections.abc import Callable, Iterator
from contextlib import closing
from http.client import HTTPConnection
from itertools import islice
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.evaluation.fold import fold
from labkit.wire import a2a
from stack.launcher import Stack
from stack.ports import LOOPBACK

LIMIT = 65536
GRACE_S = 0.25


def check_streaming_gateway(config: str, trial: Trial) -> None:
    # The agent goes straight to its model and tools, so the config needs only the one route.
    stack, http = trial.start(["gateway", "agent", "tools", "model"], config=config, bare=True)
    gateway = stack.urls["gateway_a2a"]
    for size in (1000, LIMIT - trial.random.randint(1, 500), LIMIT + trial.random.randint(1, 500)):
        body = json.dumps(a2a.stream(f"Repeat after me: {(word := trial.word())}")).ljust(size)
        reply = http.post(gateway, content=body, headers={"Content-Type": "application/json"})
        tried = f"A request of {size:,} bytes"
        if size > LIMIT:
            trial.expect(reply.status_code == 413, tried, f"HTTP {reply.status_code}", "HTTP 413")
        else:
            answered = reply.status_code == 200 and word in reply.text
            trial.expect(answered, tried, f"HTTP {reply.status_code}", "The agent's answer")

    begun = _begins_while_the_model_is_held(stack, http)
    got = "Its first events arrived" if begun else "Nothing arrived"
    trial.expect(begun, "A stream whose model has not answered yet", got, "The events so far, at once")


def _begins_while_the_model_is_held(stack: Stack, http: httpx.Client) -> bool:
    stack.call("model", "script", behaviour="stall")
    calls = len(stack.call("model", "calls"))
    # httpx cannot say whether bytes are waiting without waiting for them.
    with closing(HTTPConnection(LOOPBACK, stack.ports.actual[3001])) as connection:
        connection.request("POST", "/", json.dumps(a2a.stream("Hello")), {"Content-Type": "application/json"})
        stack.call("model", "wait_for_calls", count=calls + 1)
        # A later round trip on the same path: however busy the machine, the first events are ahead of it.
        http.get(stack.urls["gateway_a2a"] + a2a.CARD_PATH)
        return bool(select.select([connection.sock], [], [], GRACE_S)[0])


STREAMING_GATEWAY = Exercise(
    id="streaming_gateway",
    title="review the size limit",
    takes="text",
    check=check_streaming_gateway,
    hints=[
        "The policy has a half for each direction. Which one holds the stream, and which one stops a large "
        "post?",
        "A larger or smaller `maxBytes` does not help: the gateway still waits to see where the body ends.",
        "Keep `request`, and delete the `response` line.",
    ],
)


def _streams(trial: Trial) -> Iterator[tuple[str, list[a2a.Json]]]:
    """Real streams, and what becomes of them on a bad network."""
    stack, http = trial.start(["agent", "tools", "model"], settings={"AGENT_A2A_STREAMING": True})
    agent, words = stack.urls["agent"], trial.random.randint(4, 7)
    some = trial.random.randint(2, words - 1)

    def advice() -> a2a.Json:
        return a2a.stream("Repeat after me: " + " ".join(trial.word() for _ in range(words)))

    def results(response: httpx.Response) -> Iterator[a2a.Json]:
        return (event["result"] for event in a2a.events(response))

    def interrupted(method: str) -> tuple[list[a2a.Json], list[a2a.Json]]:
        """The events until the model is held, and those that `method` then brings."""
        stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=some)
        with http.stream("POST", agent, json=advice()) as response:
            seen = list(islice(results(response), 2 + some))
        with http.stream("POST", agent, json=a2a.rpc(method, id=seen[0]["id"])) as response:
            later = results(response)
            first = next(later)
            stack.call("model", "release")
            return seen, [first, *later]

    whole = list(results(http.post(agent, json=advice())))
    stored = a2a.task(http.post(agent, json=a2a.rpc("tasks/get", id=whole[0]["id"])))
    # First, because the starter fails here, and this one gives no prediction away.
    yield "A stream that broke before any text", whole[:1]
    yield "A whole stream", whole
    yield "A stream with no chunks", whole[:2] + whole[-2:]
    yield "A stream that broke among the chunks", whole[: 2 + some]
    yield "A stream that broke just before its last status", whole[:-1]
    yield "A stream that broke before any event", []
    yield "A broken stream, then the task from tasks/get", [*whole[: 2 + some], stored]
    yield "A stream that lost the update with the final text", whole[:-2] + whole[-1:]
    before, after = interrupted("tasks/resubscribe")
    yield "A broken stream, then a resubscription", before + after
    yield "A resubscription that broke as well", before + after[:3]
    before, after = interrupted("tasks/cancel")
    yield "A stream, then the reply to tasks/cancel", before + after
    stack.call("model", "script", behaviour="fail_mid_stream", after_chunks=some)
    yield "A stream whose model died", list(results(http.post(agent, json=advice())))


def _outline(event: a2a.Json) -> str:
    if event["kind"] != "artifact-update":
        return f"{event['kind']}: {a2a.state(event)}" + f", artifacts {a2a.answer(event)!r}" * (
            "artifacts" in event
        )
    marks = ", append" * event["append"] + ", adk_partial" * ("adk_partial" in event["artifact"]["metadata"])
    return f"artifact-update: {a2a.text_of(event['artifact'])!r}{marks}"


def check_fold_stream(fold_stream: Callable[..., Any], trial: Trial) -> None:
    for story, events in _streams(trial):
        result = fold(events)
        wanted = {"state": result.state, "answer": result.answer, "draft": result.partial}
        tried = "\n".join([f"{story}:", *map(_outline, events)])
        try:
            got = fold_stream(events)
        finally:
            trial.doing = tried
        trial.expect(got == wanted, tried, repr(got), repr(wanted))


FOLD_STREAM = Exercise(
    id="fold_stream",
    title="write the fold",
    takes="function",
    check=check_fold_stream,
    hints=[
        "Keep three things as you go: the state, the text so far, and whether that text is provisional. "
        "Decide between `answer` and `draft` only after the loop.",
        "If `append` is false or missing, start the text again. An artifact may have no `metadata`, so use "
        "`.get` on the way to `adk_partial`.",
        "Each item in a task's `artifacts` replaces the text, as an update without `append` does. A task "
        "with no artifacts leaves the text alone.",
    ],
)
