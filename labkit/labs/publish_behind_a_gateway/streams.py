"""The second exercise: a client that knows how a stream ended."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from labkit.course import AnswerRaised, Exercise, Trial

DONE = "data: [DONE]\n\n"
ERROR = 'data: {"error": "The model\'s answer broke off."}\n\n'


class Case(NamedTuple):
    name: str
    outcome: str
    ending: str  # What follows the chunks.
    says: tuple[str, ...] = ()  # Chunks beyond the random ones.
    dropped: bool = False
    status: int = 200


CASES = [
    Case("A stream that ends with [DONE]", "finished", DONE),
    # Next, because the starter fails here, and this one gives no prediction away.
    Case("A stream that ends politely, with no [DONE]", "cut", ""),
    Case("A stream that ends with an error event", "failed", ERROR),
    Case("A stream whose connection drops", "cut", "", dropped=True),
    Case("A stream that ends in the middle of an event", "cut", 'data: {"chunk": " and th'),
    Case("A finished answer that mentions an error", "finished", DONE, (" error",)),
    Case("A cut answer whose last word is [DONE]", "cut", "", ("[DONE]",)),
    Case("A refusal with status 429, and no stream", "failed", "rate limit exceeded", status=429),
]


def check_read_task_stream(read_task_stream: Callable[..., Any], trial: Trial) -> None:
    from labkit.wire.stand_in import Reply, stand_in

    server = trial.cleanup.enter_context(stand_in())
    results = {}
    for case in trial.random.sample(CASES, len(CASES)):  # The order of the calls must give nothing away.
        streams = case.status == 200
        chunks = [*(f" {trial.word()}" for _ in range(trial.random.randint(2, 4))), *case.says] * streams
        events = "".join(f"data: {json.dumps({'chunk': chunk, 'taskId': 't-1'})}\n\n" for chunk in chunks)
        kind = "text/event-stream" if streams else "text/plain"
        server.reply = Reply(events + case.ending, kind, case.status, case.dropped)
        try:
            got = read_task_stream(f"http://{server.address}/api/a2a/tasks?stream=true")
        except AnswerRaised as error:
            got = f"It raised {error}"
        results[case] = got, {"outcome": case.outcome, "text": "".join(chunks)}
    for case in CASES:
        got, wanted = results[case]
        trial.expect(got == wanted, case.name, got, str(wanted))


READ_TASK_STREAM = Exercise(
    id="read_task_stream",
    title="tell a finished stream from a failed or a cut one",
    takes="function",
    check=check_read_task_stream,
    hints=[
        "Assume `cut` until the stream proves otherwise. Only two events can change your mind.",
        "Compare an event's whole data with `[DONE]`. Parse anything else, and look for the key `error`.",
        "Look at `reply.status_code` before you read. A dropped connection raises `httpx.TransportError`: "
        "catch it outside the `with`, and keep the text so far.",
    ],
)
