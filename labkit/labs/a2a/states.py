"""The task state machine, found by trying its moves."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Several
from labkit.wire import a2a
from labkit.wire.outcomes import accepted, summary

Moves = dict[str, tuple[a2a.Json, httpx.Response]]
_MACHINE = """\
submitted --> working --> completed, failed or rejected
               |   ^
     it asks   v   |   you reply
          input-required
          auth-required

any state that is not terminal --> canceled"""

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
    observe=lambda asking, denying: a2a.state(a2a.unwrap(denying[-1])[1]),
    show=lambda asking, denying: (
        views.heading("Your request")
        + views.timeline(asking)
        + views.heading("Your denial")
        + views.timeline(denying)
    ),
    explanation="One task went `submitted` → `working` → `input-required` → `working` → `completed`, over "
    "two requests. Your no was input like any other, so the work went on and reached an answer. A state "
    "describes **the agent's work**, and does not say whether you got what you first asked for.",
)


def _show_moves(moves: Moves) -> views.View:
    rows = [
        {
            "the task was": a2a.state(before),
            "you sent": key.partition("_")[0],
            "": "accepted" if accepted(reply) else "refused",
            "reply": summary(reply),
        }
        for key, (before, reply) in moves.items()
    ]
    moves_tried = views.table(rows, mark=lambda row: row[""] == "accepted")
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
    observe=lambda moves: [key for key, (_, reply) in moves.items() if accepted(reply)],
    show=_show_moves,
    explanation="States are of three kinds, and a client needs one rule for each. **Active** (`submitted`, "
    "`working`): wait, or cancel. **Interrupted** (`input-required`, `auth-required`): the agent is waiting "
    "for you, so reply, or cancel. **Terminal** (`completed`, `failed`, `canceled`, `rejected`): the task "
    "can be read and will never change. These states and the moves between them are the task's **state "
    "machine**.",
)

QUESTIONS = [AFTER_A_DENIAL, LEGAL_MOVES]
