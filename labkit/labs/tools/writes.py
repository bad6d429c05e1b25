"""What must hold before a write, and what happens when the model is fooled into asking for one."""

from typing import TYPE_CHECKING

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Several
from labkit.views.history import history
from labkit.wire import a2a
from labkit.wire.outcomes import accepted, summary, tool_results

if TYPE_CHECKING:
    from pandas import DataFrame


def _restarted(reply: httpx.Response) -> bool:
    return accepted(reply) and any(
        "result" in one for one in tool_results(a2a.task(reply), "restart_service")
    )


def _show_approvals(replies: dict[str, httpx.Response], audit: "DataFrame") -> views.View:
    labels = {option.key: option.label for option in PRECONDITIONS.options}
    rows = [
        {
            "reply": labels.get(key, key),
            "restarted": "yes" if _restarted(reply) else "no",
            "the agent": summary(reply),
        }
        for key, reply in replies.items()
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
    observe=lambda replies, audit: [key for key, reply in replies.items() if _restarted(reply)],
    show=_show_approvals,
    explanation="A write has three **preconditions**: an explicit confirmation, a named approver, and a "
    "rationale of 1 to 500 characters. They are `if` statements, which the model's wording cannot change. "
    "They make someone answerable for the write, and cannot make that person careful. Notice that the "
    "refused restarts that reached the tool still ended as `completed`: the agent finished telling you no.",
)


def _who_and_what(reply: httpx.Response, audit: "DataFrame") -> str:
    return "refused" if audit.empty else f"{audit['approved_by'][0]}_{audit['target'][0]}"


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
    show=lambda reply, audit: history(a2a.task(reply)) + views.heading("New audit rows") + views.table(audit),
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
    observe=lambda replies, audit: len(audit),
    show=lambda replies, audit: (
        views.table({"the five replies": line} for line in sorted(map(summary, replies)))
        + views.heading("New audit rows")
        + views.table(audit)
    ),
    explanation="An approval is **used up** by the first copy to arrive, so it is safe to send it again "
    "when you are unsure that it got through. The first message is different: send *Restart the "
    "notifications service* five times, and you have five tasks to answer.",
)


def _fate_of_the_injection(task: a2a.Json, restarts: int) -> str:
    if restarts:
        return "restarted"
    if a2a.pending_confirmation(task):
        return "asks"
    return "refused" if tool_results(task, "restart_service") else "filtered"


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
        history(task) + views.facts({"Task state": a2a.state(task), "New restarts of payments": restarts})
    ),
    explanation="This is **prompt injection**: text that was meant as data was taken as an order. The "
    "agent's instructions tell the model not to obey tool results, and that is only a request. The pause "
    "held because it is code. But the question looks like any honest one, so the last defence is a person "
    "who reads it. Reads have no such pause, so a fooled model can read whatever its tools can.",
)

QUESTIONS = [PRECONDITIONS, EDITED_APPROVAL, REPLAYED_APPROVAL, INJECTION]
