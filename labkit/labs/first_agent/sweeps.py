"""The exercises on slow work: a report that streams, and a cancel that stops the sweep.

No test of a sweep ends until the check says so. A right answer therefore never makes the check wait.
"""

from labkit.course import Exercise, Serve, Trial
from labkit.labs.first_agent.caller import OLD_STATUS, Caller, Stream, state_of
from labkit.wire import a2a
from labkit.wire.a2a import Json
from labkit.wire.replies import accepted, state_in, summary


def _has_text(kind: str, body: Json) -> bool:
    return kind == "artifact-update" and bool(a2a.text_of(body.get("artifact", {})).strip())


def _expect_line(caller: Caller, stream: Stream, service: str) -> None:
    caller.checker.end_tests(service)
    line = caller.line_for(service)
    tried = f"A sweep of {', '.join(stream.services)}. The test of {service} ends, and any later one goes on"
    wanted = f"A chunk that says {line!r}, now. Send each line as soon as you have it, and `await` each call."
    chunk = stream.read_until(_has_text, tried, wanted)
    text = a2a.text_of(chunk["artifact"]).strip()
    if OLD_STATUS in text:
        wanted = f"A chunk that says {line!r}. `/health` gives an old status, so ask the sweep."
    caller.trial.expect(text == line, tried, stream, wanted)


def _check_report(caller: Caller, trial: Trial, count: int) -> None:
    services = caller.new_services(count)
    stream, tried = caller.open_stream(services), f"A sweep of {', '.join(services)}"
    trial.probe("sends-each-line-at-once")
    _expect_line(caller, stream, services[0])

    trial.probe("says-that-it-works")
    said = " ".join(a2a.status_text(body) for _, body in stream.seen if state_of(body) == "working")
    wanted = "Before the first chunk, the state working, with a message that names each service"
    trial.expect(all(service in said for service in services), tried, stream, wanted)

    trial.probe("sends-each-line-at-once")
    for service in services[1:]:
        _expect_line(caller, stream, service)
    trial.probe("completes")
    stream.read_to_state("completed", tried, "Call `task.complete()` after the loop.")

    stored = caller.expect_state(
        a2a.rpc("GetTask", id=stream.task_id), f"GetTask, after: {tried}", "completed"
    )
    texts, reading = [a2a.text_of(one) for one in stored.get("artifacts", [])], "Reading the stored task"
    trial.probe("one-artifact")
    wanted = "One artifact. Give every chunk the same `artifact_id`."
    trial.expect(len(texts) == 1, reading, f"Its artifacts are {texts}", wanted)
    trial.probe("keeps-every-line")
    lines = list(map(caller.line_for, services))
    wanted = f"The lines {lines}. End each with a newline, and set `append` on every chunk but the first."
    trial.expect(texts[0].strip().splitlines() == lines, reading, f"Its artifact is {texts[0]!r}", wanted)

    trial.probe("marks-the-last-chunk")
    marks = [bool(chunk.get("lastChunk")) for chunk in stream.chunks]
    wanted = "`last_chunk` is true for the last chunk, and for no other"
    trial.expect(marks[-1] and not any(marks[:-1]), tried, f"The chunks' marks are {marks}", wanted)


def _check_streaming(caller: Caller, trial: Trial) -> None:
    trial.probe("card-says-streaming")
    capabilities = caller.card().get("capabilities", {})
    got = f"Its capabilities are {capabilities}"
    trial.expect(capabilities.get("streaming"), "Reading your card", got, "`streaming` is true")
    for count in (3, 1):
        _check_report(caller, trial, count)
    trial.probe("rejects-an-unknown-service")
    caller.expect_rejection(trial.word())


def check_streaming_agent(serve: Serve, trial: Trial) -> None:
    _check_streaming(Caller(serve, trial), trial)


def _begin_sweep(caller: Caller, lines: int, context_id: str | None = None) -> Stream:
    """A sweep of two services that has sent so many lines, and now waits."""
    stream = caller.open_stream(caller.new_services(2), context_id)
    stream.read_to_state("working", "Starting a sweep while others run", "Keep `task.start_work`.")
    for service in stream.services[:lines]:
        _expect_line(caller, stream, service)
    return stream


def _sweep_state(caller: Caller, stream: Stream) -> str:
    name = ", ".join(stream.services)
    return next((row["state"] for row in caller.checker.report() if row["sweep of"] == name), "not started")


def _expect_cancel(caller: Caller, trial: Trial, stream: Stream, others: list[Stream]) -> None:
    tried = f"CancelTask for one of {len(others) + 1} tasks that run together"
    trial.probe("answers-canceled")
    caller.expect_state(a2a.rpc("CancelTask", id=stream.task_id), tried, "canceled")

    trial.probe("leaves-other-sweeps-alone")
    states = [_sweep_state(caller, other) for other in others]
    wanted = (
        "They are still running. One executor serves every task, and tasks can share a `context_id`. "
        "So find the sweep by `context.task_id`."
    )
    trial.expect(set(states) == {"running"}, tried, f"The other tasks' sweeps are {states}", wanted)

    trial.probe("stops-the-sweep")
    state = _sweep_state(caller, stream)
    wanted = "Its sweep is stopped. Send DELETE to the same path that PUT was sent to, and `await` it."
    trial.expect(state == "stopped", tried, f"The task is canceled, and its sweep is {state}", wanted)

    trial.probe("tells-the-stream")
    stream.read_to_state("canceled", "Reading that task's stream", "Call `task.cancel()`.")


def check_stoppable_agent(serve: Serve, trial: Trial) -> None:
    caller = Caller(serve, trial)
    _check_streaming(caller, trial)

    trial.probe("runs-tasks-together")
    conversation = trial.word()
    first, second = _begin_sweep(caller, 0), _begin_sweep(caller, 1, conversation)
    third, fourth = _begin_sweep(caller, 0, conversation), _begin_sweep(caller, 1)
    _expect_cancel(caller, trial, second, [first, third, fourth])
    _expect_cancel(caller, trial, third, [first, fourth])

    trial.probe("other-tasks-complete")
    caller.checker.end_tests(*first.services)
    first.read_to_state("completed", "The tests of a task that nobody canceled end", "It should go on.")

    trial.probe("fails-if-the-stop-fails")
    caller.checker.fault = 503
    tried = "CancelTask, while the checker answers 503 to DELETE"
    if not accepted(caller.agent.post(a2a.rpc("CancelTask", id=fourth.task_id))):
        # If `cancel` raises, the SDK answers first and fails the task a moment later.
        fourth.read_to_state("failed", tried, "Call `task.failed()`.")
    stored = caller.agent.post(a2a.rpc("GetTask", id=fourth.task_id))
    trial.expect(
        state_in(stored) == "failed",
        f"{tried}. Then GetTask",
        summary(stored),
        "A task that is failed. The sweep still runs, so canceled would not be true.",
    )


STREAMING_AGENT = Exercise(
    id="streaming_agent",
    title="a report that streams",
    takes="server",
    check=check_streaming_agent,
    hints=[
        "There is one change in the card. In `execute`, call `task.start_work` with a message, loop over "
        "`names`, and then complete the task.",
        'In the loop, `reply = await self.client.get(f"{sweep}/{name}")` waits for one test. Send its line '
        "before you ask for the next.",
        "`for number, name in enumerate(names, 1):` counts from 1. The first chunk must not have `append`, "
        "because there is nothing to add it to.",
        '`await task.add_artifact([Part(text=line)], artifact_id="report", append=number > 1, '
        "last_chunk=number == len(names))`, where `line` ends with `\\n`.",
    ],
)

STOPPABLE_AGENT = Exercise(
    id="stoppable_agent",
    title="a cancel that stops the work",
    takes="server",
    check=check_stoppable_agent,
    hints=[
        "`cancel` cannot see the variables of `execute`. What do both know about the task?",
        "Both have `context.task_id`. Name the sweep after it, in place of `uuid4()`. `self.sweep` would "
        "not do: the next task would overwrite it.",
        'In `cancel`, `reply = await self.client.delete(f"/sweeps/{context.task_id}")`. Make a `TaskUpdater` '
        "as `execute` does. If `reply.is_success`, `await task.cancel()`. If not, `await task.failed()`.",
    ],
)
