"""The second exercise: a client that knows how a stream ended."""

import json
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.course.probes import result_or_error
from labkit.course.stub_server import StubResponse, closed_port, stub_server

DONE = "data: [DONE]\n\n"
ERROR = 'data: {"error": "The model\'s answer broke off."}\n\n'


class StreamCase(NamedTuple):
    probe: str
    name: str
    outcome: str
    ending: str = ""  # What follows the chunks.
    says: tuple[str, ...] = ()  # Chunks beyond the random ones.
    connection: Literal["closed", "dropped", "reset", "refused"] = "closed"
    status: int = 200


CASES = [
    StreamCase("done-is-finished", "A stream that ends with [DONE]", "finished", DONE),
    # This case is second because the starter fails it, and it gives no prediction away.
    StreamCase("no-done-is-cut", "A stream that ends politely, with no [DONE]", "cut"),
    StreamCase("error-event-is-failed", "A stream that ends with an error event", "failed", ERROR),
    StreamCase("dropped-connection-is-cut", "A stream whose connection drops", "cut", connection="dropped"),
    StreamCase(
        "half-an-event-is-cut",
        "A stream that ends in the middle of an event",
        "cut",
        'data: {"chunk": " and th',
    ),
    StreamCase(
        "text-is-not-an-error", "A finished answer that mentions an error", "finished", DONE, (" error",)
    ),
    StreamCase("text-is-not-done", "A cut answer whose last word is [DONE]", "cut", says=("[DONE]",)),
    *(
        StreamCase(
            "error-status-is-failed",
            f"Status {status}, and no stream",
            "failed",
            "Not served.",
            status=status,
        )
        for status in (429, 500, 400, 503)
    ),
    StreamCase(
        "done-outlasts-a-drop", "A connection that drops after [DONE]", "finished", DONE, connection="dropped"
    ),
    StreamCase("server-down-is-cut", "A server that is down", "cut", connection="refused"),
    StreamCase(
        "reset-connection-is-cut", "A connection that is reset before any chunk", "cut", connection="reset"
    ),
]


def check_read_task_stream(read_task_stream: Callable[..., Any], trial: Trial) -> None:
    server, down = trial.cleanup.enter_context(stub_server()), trial.cleanup.enter_context(closed_port())
    results = {}
    for case in trial.random.sample(CASES, len(CASES)):  # The order of the calls must give nothing away.
        streams = case.status == 200 and case.connection in ("closed", "dropped")
        chunks = [*(f" {trial.word()}" for _ in range(3)), *case.says] if streams else []
        events = "".join(f"data: {json.dumps({'chunk': chunk, 'taskId': 't-1'})}\n\n" for chunk in chunks)
        kind = "text/event-stream" if case.status == 200 else "text/plain"
        dropped, reset = case.connection != "closed", case.connection == "reset"
        server.reply = StubResponse(events + case.ending, kind, case.status, dropped, reset)
        address = down if case.connection == "refused" else server.address
        got = result_or_error(read_task_stream, f"http://{address}/api/a2a/tasks?stream=true")
        results[case] = got, {"outcome": case.outcome, "text": "".join(chunks)}
    for case in CASES:
        got, wanted = results[case]
        trial.probe(case.probe)
        trial.expect(
            got == wanted,
            case.name,
            f"It raised {got}" if isinstance(got, AnswerRaised) else got,
            str(wanted),
        )


READ_TASK_STREAM = Exercise(
    id="read_task_stream",
    title="tell a finished stream from a failed or a cut one",
    takes="function",
    check=check_read_task_stream,
    returns_dict=True,
    hints=[
        "Assume `cut` until the stream proves otherwise. Only two events can change your mind.",
        "Compare an event's whole data with `[DONE]`. Parse anything else, and look for the key `error`.",
        "Look at `reply.status_code` before you read. A refused or dropped connection raises "
        "`httpx.TransportError`: catch it outside the `with`, and keep the text so far.",
    ],
)
