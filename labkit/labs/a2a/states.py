"""The task state machine, found by trying its moves."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.evaluation.fold import fold
from labkit.wire import a2a
from labkit.wire.replies import request_body, summary, task_in

Moves = dict[str, tuple[a2a.Json, httpx.Response]]
_MACHINE = """\
submitted --> working --> completed, failed or rejected
               |   ^
     it asks   v   |   you reply
          input-required
          auth-required

any state that is not terminal --> canceled"""
# The state of the task and the request that each option's label speaks of.
_MOVES = {
    "message_completed": ("completed", "a message"),
    "cancel_completed": ("completed", "tasks/cancel"),
    "cancel_paused": ("input-required", "tasks/cancel"),
    "approval_canceled": ("canceled", "an approval"),
    "cancel_working": ("working", "tasks/cancel"),
}


def _last_state(asking: list[a2a.Json], denying: list[a2a.Json]) -> str:
    result = fold(denying)
    if result.error:
        return Other(f"The agent refused your reply: {result.error}")
    if result.state in a2a.FINAL_STATES:
        return result.state
    return Other(f"The task has not ended. It is {result.state}" if result.state else "No event arrived")


AFTER_A_DENIAL = Choice(
    id="state_after_a_denial",
    prompt="You ask for a restart, the task pauses, and you reply **no**. In which state does the task end?",
    options=[
        Option(
            "rejected",
            "rejected",
            "`rejected` is the *agent's* no: it will not take the work on. This no was yours.",
        ),
        Option(
            "canceled",
            "canceled",
            "`canceled` comes from the cancel method. You sent a message, which is the input that the task "
            "was waiting for.",
        ),
        Option("completed", "completed"),
        Option(
            "failed",
            "failed",
            "Nothing broke. The tool reported your denial to the model, and the model had an answer to give.",
        ),
    ],
    observe=_last_state,
    show=lambda asking, denying: (
        views.heading("Your request")
        + views.timeline(asking)
        + views.heading("Your reply")
        + views.timeline(denying)
    ),
    explanation="One task went `submitted` → `working` → `input-required` → `working` → `completed`, over "
    "two requests. Your no was input like any other, so the work went on and reached an answer. A state "
    "describes **the agent's work**, and does not say whether you got what you first asked for.",
)


def _move(before: a2a.Json, reply: httpx.Response) -> tuple[str, str]:
    """The state of the task that the request named, and what the request was."""
    body = request_body(reply)
    message = body["params"].get("message", {})
    match message.get("parts"):
        case None:
            sent = body["method"]
        case [{"data": {"response": {"confirmed": confirmed}}}]:
            sent = "an approval" if confirmed else "a denial"
        case _:
            sent = "a message"
    named = message.get("taskId", body["params"].get("id"))
    if named == before.get("taskId", before.get("id")):
        return a2a.state(before), sent
    return "another one" if named else "not named", sent


def _move_rows(moves: Moves) -> list[dict[str, str]]:
    return [
        dict(zip(("the task was", "you sent"), _move(before, reply), strict=True))
        | {"": "accepted" if task_in(reply) else "refused", "reply": summary(reply)}
        for before, reply in moves.values()
    ]


def _accepted_moves(moves: Moves) -> list[str] | Other:
    if {key: _move(*move) for key, move in moves.items()} == _MOVES:
        return [key for key, (_, reply) in moves.items() if task_in(reply)]
    rows = _move_rows(moves)
    return Other(
        "\n".join(f"The task was {row['the task was']}, and {row['you sent']} was {row['']}" for row in rows)
    )


def _show_moves(moves: Moves) -> views.View:
    moves_tried = views.table(_move_rows(moves), mark=lambda row: row[""] == "accepted")
    return moves_tried + views.heading("The usual moves") + views.code(_MACHINE)


LEGAL_MOVES = Several(
    id="legal_moves",
    prompt="Each of these names an existing task by its id. Which does the agent accept?",
    options=[
        Option(
            "message_completed",
            "Send another message to a completed task",
            "An ended task never reopens. To follow up, keep the `contextId` and leave out the `taskId`, "
            "which begins a new task.",
        ),
        Option(
            "cancel_completed",
            "Cancel a completed task",
            "A completed task has nothing left to stop, and cancelling is not undoing. The error tells you "
            "that you were too late.",
        ),
        Option(
            "cancel_paused",
            "Cancel a task that is waiting for approval",
            "A paused task has not ended. Cancelling is how you withdraw it, so that nobody can approve it "
            "later.",
        ),
        Option(
            "approval_canceled",
            "Approve a restart whose task was canceled",
            "`canceled` is as final as `completed`. An approval that was left open in a browser tab can do "
            "no harm.",
        ),
        Option(
            "cancel_working",
            "Cancel a task that is working",
            "Cancelling is meant for working tasks. An agent may be unable to stop, so read the state in "
            "its reply.",
        ),
    ],
    observe=_accepted_moves,
    show=_show_moves,
    explanation="States are of three kinds, and a client needs one rule for each. **Active** (`submitted`, "
    "`working`): wait, or cancel. **Interrupted** (`input-required`, `auth-required`): the agent is waiting "
    "for you, so reply, or cancel. **Terminal** (`completed`, `failed`, `canceled`, `rejected`): the task "
    "can be read and will never change. These states and the moves between them are the task's **state "
    "machine**.",
)

QUESTIONS = [AFTER_A_DENIAL, LEGAL_MOVES]
