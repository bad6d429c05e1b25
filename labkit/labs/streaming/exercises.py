"""A size limit that does not hold streams back, and a fold of a stream's events."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer
from labkit.course.stalls import STALL_S
from labkit.evaluation.fold import fold
from labkit.wire import a2a
from labkit.wire.client import AgentClient
from stack.launcher import Stack

LIMIT = 65536
REFUSAL_TIMEOUT_S = 15
A_REFUSAL = "A refusal, such as HTTP 413"
WORDS, WORDS_BEFORE_A_BREAK = 5, 3


def check_streaming_gateway(config: str, trial: Trial) -> None:
    # The agent goes straight to its model and tools, so the config needs only the one route.
    stack, http = trial.start(
        ["gateway", "agent", "tools", "model"], config=config, bare=True, frozen_clock=True
    )

    def post(size: int, path: str = "/", chunked: bool = False) -> tuple[str, httpx.Response, bool]:
        """What was tried, the reply, and whether the agent answered."""
        tried = f"A request of {size:,} bytes to {path}" + (", with no Content-Length" if chunked else "")
        body = json.dumps(a2a.stream(f"Repeat after me: {(word := trial.word())}")).ljust(size).encode()
        try:
            reply = http.post(
                stack.urls["gateway_a2a"] + path,
                content=iter([body]) if chunked else body,
                headers={"Content-Type": "application/json"},
                timeout=REFUSAL_TIMEOUT_S if size > LIMIT else http.timeout,
            )
        except httpx.ReadTimeout:
            # With `failOpen`, agentgateway drops the body of such an A2A call, and the agent waits for it.
            trial.expect(size <= LIMIT, tried, "No answer", A_REFUSAL, doubt=f"{tried} timed out.")
            raise
        return tried, reply, reply.status_code == 200 and word in reply.text

    def expect_an_answer(probe: str, size: int) -> None:
        trial.probe(probe)
        tried, reply, answered = post(size)
        trial.expect(answered, tried, f"HTTP {reply.status_code}", "The agent's answer")

    def expect_a_refusal(probe: str, **how: Any) -> None:
        trial.probe(probe)
        tried, reply, _ = post(LIMIT + 1, **how)
        trial.expect(reply.is_client_error, tried, f"HTTP {reply.status_code}", A_REFUSAL)

    expect_an_answer("answers-a-small-request", 1000)
    expect_a_refusal("size-refuses-one-more")
    expect_a_refusal("size-counts-the-body", chunked=True)
    expect_a_refusal("size-holds-on-every-path", path=a2a.RPC_PATH)
    expect_an_answer("size-admits-the-limit", LIMIT)  # This shows that size caused the refusals.

    trial.probe("events-are-not-held")
    instead = _instead_of_an_early_event(stack, http)
    tried = "A stream whose model has not answered yet"
    trial.expect(not instead, tried, instead or "Its first event arrived", "The events so far, at once")


def _instead_of_an_early_event(stack: Stack, http: httpx.Client) -> str:
    """Empty if an event reaches the caller while the model is held. Otherwise, what happened."""
    gateway = stack.urls["gateway_a2a"]

    def read() -> str:
        with http.stream("POST", gateway, json=a2a.stream("Hello")) as response:
            begun = response.status_code == 200 and next(response.iter_text(), "").startswith("data:")
            return "" if begun else f"HTTP {response.status_code}, with no event"

    stack.call("model", "script", behaviour="stall")
    calls = len(stack.call("model", "calls"))
    with ThreadPoolExecutor(1) as threads:
        reading = threads.submit(read)
        try:
            # A request that the gateway refuses never reaches the model, so either event ends this wait.
            while not wait([reading], 0.02).done and len(stack.call("model", "calls")) == calls:
                pass
            if not reading.done():
                # The first events are ahead of a later round trip. A longer delay is a stall, and is retried.
                http.get(gateway + a2a.CARD_PATH)
                wait([reading], STALL_S)
            return reading.result() if reading.done() else "Nothing arrived"
        finally:
            stack.call("model", "release")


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


def _streams(trial: Trial) -> Iterator[tuple[str, str, list[a2a.Json]]]:
    """Real streams, and what becomes of them on a bad network. Each has a probe's name and a story."""
    stack, http = trial.start(["agent", "tools", "model"], settings={"AGENT_A2A_STREAMING": True})
    agent, some = AgentClient(http, stack.urls["agent"]), WORDS_BEFORE_A_BREAK

    def advice() -> a2a.Json:
        return a2a.stream("Repeat after me: " + " ".join(trial.word() for _ in range(WORDS)))

    def results(response: httpx.Response) -> Iterator[a2a.Json]:
        return (event["result"] for event in a2a.events(response))

    def interrupted(method: str) -> tuple[list[a2a.Json], list[a2a.Json]]:
        """The events until the model is held, and those that `method` then brings."""
        stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=some)
        with agent.stream(advice()) as response:
            seen = list(islice(results(response), 2 + some))
        with agent.stream(a2a.rpc(method, id=seen[0]["id"])) as response:
            later = results(response)
            first = next(later)
            stack.call("model", "release")
            return seen, [first, *later]

    whole = list(results(agent.post(advice())))
    stored = agent.task(a2a.rpc("tasks/get", id=whole[0]["id"]))
    # This case is first because the starter fails it, and it gives no prediction away.
    yield "no-answer-before-any-text", "A stream that broke before any text", whole[:1]
    yield "final-text-replaces-the-chunks", "A whole stream", whole
    yield "answer-without-chunks", "A stream with no chunks", whole[:2] + whole[-2:]
    yield "chunks-add-up-to-a-draft", "A stream that broke among the chunks", whole[: 2 + some]
    yield "no-answer-until-completed", "A stream that broke just before its last status", whole[:-1]
    yield "no-state-without-events", "A stream that broke before any event", []
    yield (
        "task-replaces-the-text",
        "A broken stream, then the task from tasks/get",
        [*whole[: 2 + some], stored],
    )
    yield "task-alone-is-enough", "Only the task from tasks/get", [stored]
    lost = whole[:-2] + whole[-1:]
    yield "provisional-text-is-no-answer", "A stream that lost the update with the final text", lost
    before, after = interrupted("tasks/resubscribe")
    yield "catch-up-replaces-the-draft", "A broken stream, then a resubscription", before + after
    yield "catch-up-replaces-the-draft", "A resubscription that broke as well", before + after[:3]
    before, after = interrupted("tasks/cancel")
    yield "task-without-text-keeps-the-draft", "A stream, then the reply to tasks/cancel", before + after
    stack.call("model", "script", behaviour="fail_mid_stream", after_chunks=some)
    failed = list(results(agent.post(advice())))
    yield "failed-task-keeps-the-draft", "A stream whose model died", failed
    for ending, state in ((failed[-1], "failed"), (after[-1], "canceled")):
        yield "only-completed-has-an-answer", f"The final text, and then {state}", [*whole[:-1], ending]


def _outline(event: a2a.Json) -> str:
    if event["kind"] != "artifact-update":
        artifacts = f", artifacts {a2a.answer(event)!r}" if "artifacts" in event else ""
        return f"{event['kind']}: {a2a.state(event)}{artifacts}"
    flags = {"append": event["append"], "adk_partial": "adk_partial" in event["artifact"]["metadata"]}
    marks = "".join(f", {name}" for name, is_set in flags.items() if is_set)
    return f"artifact-update: {a2a.text_of(event['artifact'])!r}{marks}"


def check_fold_stream(fold_stream: Callable[..., Any], trial: Trial) -> None:
    for probe, story, events in _streams(trial):
        result = fold(events)
        wanted = {"state": result.state, "answer": result.answer, "draft": result.partial}
        tried = "\n".join([f"{story}:", *map(_outline, events)])
        trial.probe(probe)
        got = call_answer(trial, tried, fold_stream, events)
        trial.expect(isinstance(got, dict) and wanted.items() <= got.items(), tried, repr(got), repr(wanted))


FOLD_STREAM = Exercise(
    id="fold_stream",
    title="write the fold",
    takes="function",
    check=check_fold_stream,
    returns_dict=True,
    hints=[
        "Keep three things as you go: the state, the text so far, and whether that text is provisional. "
        "Decide between `answer` and `draft` only after the loop.",
        "If `append` is false or missing, start the text again. An artifact may have no `metadata`, so use "
        "`.get` on the way to `adk_partial`.",
        "Each item in a task's `artifacts` replaces the text, as an update without `append` does. A task "
        "with no artifacts leaves the text alone.",
    ],
)
