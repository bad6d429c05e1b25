"""What `kill -9` leaves on disk, and what the next process makes of it."""

from typing import TYPE_CHECKING

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Sentence, Several
from labkit.evaluation.fold import fold
from labkit.observe.traffic import Traffic
from labkit.views.history import history
from labkit.wire import a2a
from labkit.wire.replies import restarted_services, summary, tool_results

if TYPE_CHECKING:
    from pandas import DataFrame


def _stored_state(rows: "DataFrame") -> str:
    if rows.empty:
        return "no_row"
    state = a2a.state({"status": {"state": rows["state"].iloc[0]}})
    return state if state in ("working", "failed", "canceled") else Other(f"That it is {state}")


ROW_WHILE_DEAD = Choice(
    id="row_while_dead",
    prompt="The agent is killed while a task waits for the model. Before anything starts it again, you look "
    "in the `tasks` table. What does it say about that task?",
    options=[
        Option(
            "no_row",
            "Nothing: the task was never stored",
            "The agent stores a task when it accepts the message, and again at each step. It does not wait "
            "for the end.",
        ),
        Option("working", "That it is working"),
        Option(
            "failed",
            "That it has failed",
            "Who would have written that? `kill -9` lets a process run no more code, not even a `finally` "
            "block.",
        ),
        Option(
            "canceled",
            "That it was canceled",
            "`canceled` records that a caller asked to stop. Nobody did, and a killed process writes "
            "nothing.",
        ),
    ],
    observe=lambda dead, restarted: _stored_state(dead),
    show=lambda dead, restarted: (
        views.heading("What the query found")
        + views.table(dead)
        + views.facts({"What the agent said afterwards": summary(restarted)})
    ),
    explanation="The disk holds the last thing that the agent knew, and that is now false: nobody is "
    "working. Only the **next** process can put it right. Before it takes a request, this agent marks every "
    "such task `failed`. Without that step a caller would wait for ever.",
)


def _survivors(task: a2a.Json, restarts: int, audit: "DataFrame", recall: a2a.Json) -> list[str] | Other:
    if (services := restarted_services(task)) and not restarts:
        return Other(
            f"The task restarted {', '.join(services)}, and the count that the cell read did not move"
        )
    holds = {
        "restarted": restarts > 0,
        "audited": not audit.empty,
        "answered": a2a.answer(task),
        "in_history": tool_results(task, "restart_service"),
        "remembered": recall["contextId"] == task["contextId"]
        and a2a.text_of(task["history"][0]) in a2a.answer(recall),
    }
    return [key for key, held in holds.items() if held]


def _show_survivors(task: a2a.Json, restarts: int, audit: "DataFrame", recall: a2a.Json) -> views.View:
    seen = {
        "Task state": a2a.state(task),
        "Its answer": a2a.answer(task) or "(none)",
        "New restarts that the cell counted": restarts,
        "You then asked": a2a.text_of(recall["history"][0]),
        "The model said": a2a.answer(recall),
    }
    return (
        views.facts(seen)
        + views.heading("The task's history")
        + history(task)
        + views.heading("The audit log")
        + views.table(audit)
    )


CRASH_AFTER_THE_WRITE = Several(
    id="crash_after_the_write",
    prompt="You approve the restart. The agent runs the tool, sends its result to the model, and is killed "
    "while it waits for the model's words. It starts again. Which of these are true?",
    options=[
        Option(
            "restarted",
            "The database still counts the restart",
            "The restart was stored when the tool ran. Nothing undoes a finished step because a later one "
            "fails.",
        ),
        Option(
            "audited",
            "The audit log has a row for it",
            "The restart and its audit row are one **transaction**: the database stores both or neither.",
        ),
        Option(
            "answered",
            "The task has an answer",
            "The model never gave an answer, and the new process does not take up work that was in flight.",
        ),
        Option(
            "in_history",
            "The task's history shows the tool's result",
            "The result was stored in the task together with the restart, well before the crash.",
        ),
        Option(
            "remembered",
            "The model can quote your request in the same session",
            "A session is rows in a file, so the new process sends the model what the old one would have "
            "sent.",
        ),
    ],
    observe=_survivors,
    show=_show_survivors,
    explanation="Every finished step survived, and only the step in flight was lost. So **`failed` does not "
    "mean that nothing happened**. A client that retries each failed task would restart this service twice. "
    "The state says how the work ended, and the history says what was done.\n\nOne thing is easier here "
    "than in real life. This restart is only a row in the same database, so it is stored in one step with "
    "its record. A real restart can happen and leave no record.",
)


def _late_approval(reply: httpx.Response, traffic: Traffic) -> str:
    said = summary(reply)
    if reply.status_code != 200:
        return Other(said)
    result = fold(a2a.events(reply))
    if result.error:
        return "refused" if "The task is failed" in result.error else Other(said)
    restarts = [call for call in result.tool_calls if call.name == "restart_service"]
    if any(call.result and not call.failed for call in restarts):
        return "carried_out"
    if result.state == "input-required" and len(restarts) > 1 and traffic.model_calls:
        return "asked_again"
    return Other(f"The reply shows no restart. It is {said}")


APPROVAL_AFTER_A_CRASH = Choice(
    id="approval_after_a_crash",
    prompt="This time the agent is killed while it waits for **you**. A new process starts, and you send it "
    "the approval that the old one asked for. What happens?",
    options=[
        Option("carried_out", "It restarts the service"),
        Option(
            "asked_again",
            "It asks the model again, then asks you again",
            "A model might choose another call the second time. The agent keeps the exact call that it "
            "showed you, and needs no model to run it.",
        ),
        Option(
            "refused",
            "It refuses, because the crash ended the task",
            "A crash interrupts running code, and a paused task has none. It is only a row that waits for a "
            "message.",
        ),
    ],
    observe=_late_approval,
    show=lambda reply, traffic: views.facts(
        {
            "The reply": summary(reply),
            "Model calls that your reply caused": len(traffic.model_calls),
            "Role of the last message that the model was sent": ", ".join(
                call["messages"][-1]["role"] for call in traffic.model_calls
            ),
        }
    ),
    explanation="The only model call ended with a `tool` message. So the new process ran the stored call "
    "first, and needed the model only to put the result into words. A pause holds no connection, thread or "
    "variable, so it can outlast a crash or a night's sleep. **What is on disk survives, and nothing else "
    "does.**",
)

HANDOVER = Sentence(
    id="safe_to_retry",
    prompt="In one sentence: a task of yours has failed. What would you check before you send the same "
    "message again?",
    explanation="Read the task's history, or the audit log, for a change that already happened. Asking a "
    "question twice costs a little. Making a change twice can start the next incident.",
)

QUESTIONS = [ROW_WHILE_DEAD, CRASH_AFTER_THE_WRITE, APPROVAL_AFTER_A_CRASH, HANDOVER]
