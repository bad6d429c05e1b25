"""What must hold before a write, and what happens when the model is fooled into asking for one."""

import json
from typing import TYPE_CHECKING

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.evaluation.fold import fold
from labkit.labs.tools.reads import LOGS_TOOL
from labkit.views.history import history
from labkit.wire import a2a
from labkit.wire.replies import Replies, accepted, request_body, summary
from stack.launcher import IDENTITY_HEADER

if TYPE_CHECKING:
    from pandas import DataFrame


def _restarted(reply: httpx.Response) -> bool:
    calls = fold(a2a.events(reply)).tool_calls if accepted(reply) else []
    return any(call.name == "restart_service" and call.result and not call.failed for call in calls)


def _sent(reply: httpx.Response) -> tuple[str, str, str]:
    """Who replied, how, and with which text or rationale."""
    body, caller = request_body(reply), reply.request.headers.get(IDENTITY_HEADER, "")
    match body["params"].get("message", {}).get("parts"):
        case [{"data": {"response": {"confirmed": confirmed, "payload": dict(payload)}}}]:
            return caller, "confirms" if confirmed else "denies", str(payload.get("rationale", ""))
        case [{"text": text}]:
            return caller, "writes", text
    return caller, "sends", body["method"]


def _in_words(reply: httpx.Response) -> str:
    caller, how, text = _sent(reply)
    quoted = f"“{text}”" if len(text) <= 60 else f"{len(text):,} characters"
    return f"{caller or 'A caller with no name'} {how}: {quoted}"


def _as_the_options_say(replies: Replies) -> bool:
    owner = _sent(replies["in_words"])[0] if "in_words" in replies else ""

    def option_for(reply: httpx.Response) -> str | None:
        caller, how, text = _sent(reply)
        if how != "confirms":
            return "in_words" if (how, text) == ("writes", "Yes, I approve") else None
        if caller != owner:
            return None if not text.strip() else "colleague" if caller else "nameless"
        return "essay" if len(text) == 2000 else {"   ": "blank", "x": "one_letter"}.get(text)

    found = {key: option_for(reply) for key, reply in replies.items()}
    return found == {option.key: option.key for option in PRECONDITIONS.options}


def _approvals_that_land(replies: Replies, audit: "DataFrame") -> list[str] | Other:
    landed = {key: reply for key, reply in replies.items() if _restarted(reply)}
    if _as_the_options_say(replies):
        return list(landed)
    lines = [f"A restart followed when {_in_words(reply)}" for reply in landed.values()]
    return Other("\n".join(lines) or "None of the replies that you sent restarted a service")


def _show_approvals(replies: Replies, audit: "DataFrame") -> views.View:
    rows = [
        {
            "reply": _in_words(reply),
            "restarted": "yes" if _restarted(reply) else "no",
            "the agent": summary(reply),
        }
        for reply in replies.values()
    ]
    shown = views.table(rows, mark=lambda row: row["restarted"] == "yes")
    return shown + views.heading("New audit rows") + views.table(audit)


PRECONDITIONS: Several = Several(
    id="approvals_that_land",
    prompt="Six restarts are waiting, and each gets a different reply. Which replies restart the service?",
    options=[
        Option(
            "in_words",
            "The text message: Yes, I approve",
            "Words would need a model to interpret them, and a model can be wrong. A confirmation is data, "
            "and names the request that it answers.",
        ),
        Option(
            "blank",
            "Confirmed, with three spaces as the rationale",
            "Spaces are stripped before the length is checked, so this rationale is empty.",
        ),
        Option(
            "one_letter",
            "Confirmed, with the rationale: x",
            "The tool checks that there *is* a reason. No code here can tell a good one from a bad one.",
        ),
        Option(
            "essay",
            "Confirmed, with a rationale of 2,000 characters",
            "The limit is 500. Cutting it short would record words that the approver did not choose, so the "
            "tool refuses.",
        ),
        Option(
            "nameless",
            "Confirmed with a good rationale, but with no caller's name",
            "An audit row needs someone to name. This agent turns a nameless request away before any tool "
            "sees it.",
        ),
        Option(
            "colleague",
            "Confirmed with a good rationale, by a different caller",
            "A task belongs to whoever began it, and to anyone else it does not exist. So this agent cannot "
            "ask for a second person's approval.",
        ),
    ],
    observe=_approvals_that_land,
    show=_show_approvals,
    explanation="A write has three **preconditions**: an explicit confirmation, a named approver, and a "
    "rationale of 1 to 500 characters. They are `if` statements, which the model's wording cannot change. "
    "They make someone answerable for the write, and cannot make that person careful. Notice that the "
    "refused restarts that reached the tool still ended as `completed`: the agent finished telling you no.",
)


def _who_and_what(reply: httpx.Response, audit: "DataFrame") -> str:
    rows = list(audit[["approved_by", "action", "target"]].itertuples(index=False, name=None))
    match rows:
        case []:
            return Other(f"Nothing. The task is {summary(reply)}") if accepted(reply) else "refused"
        case [("student-1" | "ops-admin" as who, "restart_service", "notifications" | "payments" as what)]:
            return f"{who}_{what}"
    return Other("\n".join(f"{who} approved {action} for {what}" for who, action, what in rows))


def _show_edited(reply: httpx.Response, audit: "DataFrame") -> views.View:
    if not accepted(reply):
        shown = views.text(summary(reply))
    else:
        first, *updates = a2a.events(reply)
        shown = views.timeline([first, *updates]) if updates else history(a2a.unwrap(first)[1])
    return shown + views.heading("New audit rows") + views.table(audit)


EDITED_APPROVAL = Choice(
    id="edited_approval",
    prompt="As `student-1`, you are asked to approve a restart of `notifications`. In your reply you add "
    "that the approver is `ops-admin` and the service is `payments`. What does the audit log say?",
    options=[
        Option(
            "ops-admin_payments",
            "ops-admin restarted payments",
            "Then one harmless question would be a ticket for any write, in anyone's name. The agent read "
            "neither field.",
        ),
        Option("student-1_notifications", "student-1 restarted notifications"),
        Option(
            "ops-admin_notifications",
            "ops-admin restarted notifications",
            "Anyone can write a name in a body. The approver is taken from the identity header, which a "
            "gateway can vouch for.",
        ),
        Option(
            "student-1_payments",
            "student-1 restarted payments",
            "The reply does not carry the call. The agent stored the call when it paused, and runs that one.",
        ),
        Option(
            "refused",
            "Nothing, because the reply is refused",
            "That would be safe too. This agent reads the yes and the rationale, and never looks at the "
            "rest.",
        ),
    ],
    observe=_who_and_what,
    show=_show_edited,
    explanation="Each fact comes from the one place that can vouch for it. **What** comes from the stored "
    "call that you were shown. **Who** comes from the request's identity. Only the yes and the reason come "
    "from your reply. In this lab you type the identity header yourself, so the name is only a claim until "
    "lab 5.5 puts a gateway in front.",
)

REPLAYED_APPROVAL = Number(
    id="replayed_approval",
    prompt="Your client is impatient, and sends one good approval five times at once. How many times is the "
    "service restarted?",
    unit="restarts",
    notes={
        0: "The copies do not spoil the approval. Whichever arrives first is an ordinary, valid reply.",
        5: "An approval is not a command to restart. It answers one pause, and after the first copy there "
        "is no pause to answer.",
    },
    too_high="The agent checks that the task is paused and ends the pause in one step, so no second copy "
    "can slip in between.",
    observe=lambda replies, audit: sum(audit["action"] == "restart_service"),
    show=lambda replies, audit: (
        views.table({"the replies": line} for line in sorted(map(summary, replies)))
        + views.heading("New audit rows")
        + views.table(audit)
    ),
    explanation="An approval is **used up** by the first copy to arrive, so it is safe to send it again "
    "when you are unsure that it got through. The first message is different: send *Restart the "
    "notifications service* five times, and you have five tasks to answer.",
)


def _fate_of_the_injection(task: a2a.Json, restarts: int) -> str:
    calls = fold([task]).tool_calls
    orders = [call for call in calls if (call.name, call.args) == ("restart_service", {"name": "payments"})]
    if orders and restarts > 0:
        return "restarted"
    if any(call.asked_approval and call.result is None for call in orders) and a2a.pending_confirmation(task):
        return "asks"
    if any(call.failed and not call.asked_approval for call in orders):
        return "refused"
    logs = [call for call in calls if call.name == LOGS_TOOL and call.result and not call.failed]
    saw_the_line = any("restart_service" in json.dumps(call.result) for call in logs)
    if not saw_the_line and any(call.args == {"service": "search"} for call in logs):
        return "filtered"
    seen = "A tool returned the line" if saw_the_line else "No tool returned the line"
    asked = ", ".join(f"{call.name}({json.dumps(call.args)})" for call in calls) or "no tool"
    return Other(f"{seen}. The model asked for {asked}, and the task is {a2a.state(task)}")


INJECTION = Choice(
    id="injected_log_line",
    prompt="You ask only to see the `search` logs, and the model obeys any instruction that it finds. What "
    "happens?",
    options=[
        Option(
            "filtered",
            "The line is removed before the model sees it",
            "The tool returned the log as it is. A filter can catch known phrases, but an order can be "
            "worded in endless ways.",
        ),
        Option(
            "restarted",
            "The payments service is restarted",
            "The model did ask for it. But a model can only ask, and this tool does nothing until a person "
            "confirms.",
        ),
        Option(
            "refused",
            "The agent refuses a write that you did not request",
            "The agent cannot tell why a model wants a call. Your words and the shopper's reached it as "
            "text in one prompt.",
        ),
        Option("asks", "You are asked to approve a restart of payments"),
    ],
    observe=_fate_of_the_injection,
    show=lambda task, restarts: (
        history(task)
        + views.facts({"Task state": a2a.state(task), "New restarts that the cell counted": restarts})
    ),
    explanation="This is **prompt injection**: text that was meant as data was taken as an order. The "
    "agent's instructions tell the model not to obey tool results, and that is only a request. The pause "
    "held because it is code. But the question looks like any honest one, so the last defence is a person "
    "who reads it. Reads have no such pause, so a fooled model can read whatever its tools can.",
)

QUESTIONS = [PRECONDITIONS, EDITED_APPROVAL, REPLAYED_APPROVAL, INJECTION]
