"""Streams that end early: a dropped connection, and a cancel."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.evaluation.fold import fold
from labkit.labs.streaming.arrivals import flag_table, text_updates
from labkit.wire import a2a
from labkit.wire.replies import request_body, summary


def _what_resending_did(first: list[a2a.Json], second: list[a2a.Json]) -> str:
    before, after = fold(first), fold(second)
    if after.error:
        return "refused" if "duplicate" in after.error.lower() else Other(f"It gives an error: {after.error}")
    if not (before.task_id and after.task_id):
        return Other("One of the two replies holds no task")
    if before.task_id != after.task_id:
        return "second_task"
    return "same_task" if len(second) > 1 else Other(f"It replies once, with the first task as {after.state}")


def _message_id(events: list[a2a.Json]) -> str:
    tasks = [body for kind, body in map(a2a.unwrap, events) if kind == "task"]
    return next((message["messageId"] for task in tasks for message in task.get("history", [])), "")


def _show_tries(*tries: list[a2a.Json]) -> views.View:
    return views.table(
        {
            "try": number,
            "messageId": _message_id(events)[:8],
            "task id": (result.task_id or "")[:8],
            "tools it called": ", ".join(call.name for call in result.tool_calls),
            "text received": result.error or result.answer or result.partial,
        }
        for number, (events, result) in enumerate(zip(tries, map(fold, tries), strict=True), 1)
    )


RESENDING = Choice(
    id="sending_it_again",
    prompt="While the task is still running, the client posts the very same body again, with the same "
    "`messageId`. What does the agent do?",
    options=[
        Option(
            "same_task",
            "It streams the task that is already running",
            "A2A allows an agent to recognise a repeated `messageId`, but does not require it. This one "
            "does not.",
        ),
        Option(
            "refused",
            "It refuses the message as a duplicate",
            "Nothing here keeps a list of the message ids that it has seen.",
        ),
        Option("second_task", "It starts a second task from the beginning"),
    ],
    observe=_what_resending_did,
    show=_show_tries,
    explanation="A message that names no task starts one. The tool ran twice, and you pay the model for "
    "both tasks. So do not let an HTTP client or a proxy repeat this request by itself. Keep the task's id "
    "from the first event.",
)


def _what_was_caught_up(before: list[a2a.Json], after: list[a2a.Json]) -> str:
    earlier, later = fold(before), fold(after)
    if later.error or not after:
        return Other(f"An error: {later.error}" if after else "No event at all")
    if after[: len(before)] == before:
        return "replay"
    if a2a.unwrap(after[0])[0] == "artifact-update":
        return "only_new" if text_updates(after)[0].get("append") else Other("Text, with no task before it")
    if later.task_id != earlier.task_id:
        return Other("The events of another task")
    if not (updates := text_updates(after)):
        return Other(f"The task as {later.state}, and no update with text")
    if updates[0].get("append"):
        return "snapshot"
    text = a2a.text_of(updates[0]["artifact"])
    return "snapshot_and_draft" if text == earlier.partial else Other(f"The task, then {text!r} in one chunk")


RESUBSCRIBING = Choice(
    id="what_resubscribe_sends",
    prompt="You had seen a tool call, its result and three words. You resubscribe. What does the new stream "
    "send **before** the fourth word?",
    options=[
        Option("snapshot_and_draft", "The task, then the three words in one chunk"),
        Option(
            "replay",
            "Every earlier event again, one by one and in order",
            "The agent keeps no log of events to replay. It has the task as it stands, whose history holds "
            "the tool call.",
        ),
        Option(
            "snapshot",
            "The task as it stands, and none of the earlier words",
            "That is all that A2A requires. This agent also keeps the draft in memory, and sends it.",
        ),
        Option(
            "only_new",
            "Nothing: it resumes where you left off",
            "The agent does not know which events reached you, and your request did not say.",
        ),
    ],
    observe=_what_was_caught_up,
    show=lambda before, after: (
        views.heading("Before the drop")
        + views.timeline(before)
        + views.heading("The new stream")
        + flag_table(after)
    ),
    explanation="A new stream starts with a snapshot, so you need not know what you missed. The catch-up "
    "chunk has `append` false: a client that obeys that flag replaces its three words, and one that ignores "
    "it shows them twice.",
)


def _what_came_late(late: httpx.Response, fetched: httpx.Response) -> str:
    if late.status_code != 200:
        return Other(summary(late))
    if not (events := list(a2a.events(late))):
        return "empty"
    result = fold(events)
    if result.error:
        return "error"
    return "snapshot" if result.answer and len(events) == 1 else Other(f"A task that is {summary(late)}")


def _reply_row(reply: httpx.Response) -> dict[str, object]:
    return {
        "method": request_body(reply)["method"],
        "HTTP": reply.status_code,
        "reply": summary(reply) if reply.content else "(empty)",
    }


TOO_LATE = Choice(
    id="resubscribing_late",
    prompt="You resubscribe to a task that has already completed. What comes back?",
    options=[
        Option(
            "snapshot",
            "The finished task, with its answer",
            "That would be convenient, but subscribing is only for a task that can still change.",
        ),
        Option("error", "An error from the agent"),
        Option(
            "empty",
            "A stream that closes with no events",
            "You could not tell that from another dropped connection. The agent says what is wrong.",
        ),
    ],
    observe=_what_came_late,
    show=lambda late, fetched: views.table(map(_reply_row, (late, fetched))),
    explanation="Error -32004 means *unsupported operation*. It arrives under HTTP 200, and it does not "
    "mean that the task failed. A task can end at any moment while you are away, so recovery has two steps: "
    "resubscribe, and if that is refused, `tasks/get`.",
)


def _after_stop(watched: list[a2a.Json], stored: a2a.Json, new_restarts: int) -> list[str] | Other:
    if (state := a2a.state(stored)) != "canceled":
        return Other(f"The task was not canceled. It is {state}")
    calls = fold([stored]).tool_calls
    results = [call.result for call in calls if call.name == "restart_service" and call.result]
    restarted = [result["service"] for result in results if "service" in result]
    if not new_restarts and restarted != ["shipping"]:
        return Other(f"The task was canceled, and it had restarted {', '.join(restarted) or 'nothing'}")
    holds = {
        "told": fold(watched).state == "canceled",
        "undone": not new_restarts,
        "words_kept": a2a.answer(stored),
        "result_kept": results,
    }
    return [key for key, held in holds.items() if held]


STOP = Several(
    id="pressing_stop",
    prompt="The cancel is accepted. Which of these are true afterwards?",
    options=[
        Option(
            "undone",
            "The shipping service is left as if never restarted",
            "The restart came before the first word. A cancel stops what is still to come, and reverses "
            "nothing.",
        ),
        Option(
            "told",
            "The open stream gets an event that says canceled",
            "A cancel is a change of state like any other, so every open stream hears of it before it "
            "closes.",
        ),
        Option(
            "words_kept",
            "The stored task keeps the two words as its artifact",
            "The two words were a draft, and drafts are never stored.",
        ),
        Option(
            "result_kept",
            "The stored task shows what the restart tool returned",
            "Tool calls and their results are stored as they happen, however the task ends.",
        ),
    ],
    observe=_after_stop,
    show=lambda watched, stored, new_restarts: (
        views.timeline(watched)
        + views.facts(
            {
                "New restarts that the cell counted": new_restarts,
                "Stored state": a2a.state(stored),
                "Stored artifact": a2a.answer(stored) or "none",
                "Stored tool results": " ".join(
                    str(call.result.get("result", call.result))
                    for call in fold([stored]).tool_calls
                    if call.result
                )
                or "none",
            }
        )
    ),
    explanation="**Stop is not undo.** The words describe work that is already done. A screen that shows "
    "only *canceled* lets the engineer believe that nothing happened, so show the task's tool results too. "
    "The moment to prevent a write is the approval.",
)

QUESTIONS = [RESENDING, RESUBSCRIBING, TOO_LATE, STOP]
