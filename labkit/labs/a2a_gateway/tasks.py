"""Approvals, and which process holds a task."""

from typing import TYPE_CHECKING, Any

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.wire import a2a
from labkit.wire.replies import summary, task_in, tool_results

if TYPE_CHECKING:
    from pandas import DataFrame


GATEWAY_REFUSALS = (401, 403, 429)  # In this lab the agent sends none of these.


def state_of(task: a2a.Json | None) -> str:
    return a2a.state(task) if task else "not found"


def _write_result(reply: httpx.Response) -> dict[str, Any]:
    return next(iter(tool_results(task_in(reply), "restart_service")), {})


def _approval_outcome(reply: httpx.Response, before: "DataFrame", after: "DataFrame") -> str:
    if reply.status_code in GATEWAY_REFUSALS:
        return "gateway_refuses"
    result, audited = _write_result(reply), len(after) > len(before)
    if "result" in result:
        return "audited" if audited else "unaudited"
    if "error" in result and not result.get("confirmation", {}).get("confirmed"):
        return Other(f"The restart was not approved. The tool said: {result['error']}")
    if "error" in result and not audited:
        return "tool_refuses"
    return Other(f"The reply shows no restart. {summary(reply)}")


def _show_approval(reply: httpx.Response, before: "DataFrame", after: "DataFrame") -> views.View:
    if not (result := _write_result(reply)):
        return views.exchange(reply)
    reached = result.get("confirmation", {})
    seen = {
        "The tool was told": f"confirmed: {reached.get('confirmed')}; rationale: {reached.get('rationale')}",
        "Approver": reached.get("approved_by") or "nobody",
        "The tool returned": result.get("error") or result.get("result"),
        "Task state": state_of(task_in(reply)),
        "Audit rows": f"{len(before)} before, {len(after)} after",
    }
    return views.facts(seen) + views.heading("The audit log now") + views.table(after)


APPROVAL = Choice(
    id="anonymous_approval",
    prompt="You approve the restart and give a good rationale. What happens?",
    options=[
        Option(
            "audited",
            "The service restarts, and an audit row records it",
            "An audit row must say *who* approved, and nothing in your request proves who you are.",
        ),
        Option(
            "unaudited",
            "The service restarts, but no audit row is written",
            "The write and its audit row are one transaction. There is never one without the other.",
        ),
        Option("tool_refuses", "The tool refuses, and no audit row is written"),
        Option(
            "gateway_refuses",
            "The gateway refuses to pass the approval on",
            "To the gateway an approval is one more POST. It knows nothing about tasks or tools.",
        ),
    ],
    observe=_approval_outcome,
    show=_show_approval,
    explanation="Your confirmation and rationale crossed the gateway and reached the tool. But a "
    "confirmation says *yes*, not *who*, and this gateway authenticates nobody. With no approver to record, "
    "the tool **fails closed**: in doubt, it does nothing. Notice that the task still completed. That means "
    "that the agent finished answering, not that the restart happened. In lab 5.5 the same approval lands.",
)

Snapshot = dict[str, a2a.Json | None]


def _show_states(before: Snapshot, after: Snapshot) -> views.View:
    rows = [
        {
            "task": name,
            "before": state_of(before.get(name)),
            "after": state_of(task),
        }
        | ({"the agent says": a2a.status_text(task)} if task and a2a.state(task) == "failed" else {})
        for name, task in after.items()
    ]
    return views.table(rows, mark=lambda row: row["before"] != row["after"])


def _unchanged(before: Snapshot, after: Snapshot) -> list[str]:
    return [name for name, task in before.items() if task and state_of(task) == state_of(after.get(name))]


GATEWAY_RESTART = Several(
    id="after_gateway_restart",
    prompt="The **gateway** is killed and started again. Which tasks are in the same state as before?",
    options=[
        Option("finished", "The finished task", "The gateway stores no task, so it had none to lose."),
        Option(
            "paused",
            "The task waiting for approval",
            "The pause is a row in the agent's database, not a connection held open.",
        ),
        Option(
            "running",
            "The task that was running",
            "The running task's model call went through the gateway and was cut. But the task is the "
            "agent's, and the agent goes on trying the call.",
        ),
    ],
    observe=_unchanged,
    show=_show_states,
    explanation="The gateway is **stateless about tasks**: it forwards requests and remembers none of them. "
    "That is why you can restart it, or run several, without moving any data. It does keep its buckets in "
    "memory, so a restart fills them.",
)

AGENT_RESTART = Several(
    id="after_agent_restart",
    prompt="Now the **agent** is killed, with no chance to tidy up, and started again. Which tasks are in "
    "the same state as before?",
    options=[
        Option(
            "finished",
            "The finished task",
            "A finished task is a row in a database, not an object in memory, so it outlives the process.",
        ),
        Option(
            "paused",
            "The task waiting for approval",
            "A paused task needs no running code. All that it takes to resume is stored.",
        ),
        Option(
            "running",
            "The task that was running",
            "The running task's row survived, but the code that was working on it did not. `working` would "
            "no longer be true.",
        ),
    ],
    observe=_unchanged,
    show=_show_states,
    explanation="The agent owns the tasks and recovers all three from its database. It cannot pick up work "
    "that was in flight, so at startup it marks that task `failed` and says why. A caller can then decide "
    "whether to ask again. The A2A Python SDK does not do this for you: left alone, such a task says "
    "`working` for ever.",
)

QUESTIONS = [APPROVAL, GATEWAY_RESTART, AGENT_RESTART]
