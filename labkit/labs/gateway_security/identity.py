"""How a caller's name reaches the audit log, and where it can be forged."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Sentence
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire.replies import state_in, summary, task_in, tool_results

if TYPE_CHECKING:
    from pandas import DataFrame

Approval = tuple[httpx.Response, "DataFrame"]  # The last reply, and the audit rows that were added.
Replays = dict[tuple[str, str | None], tuple[httpx.Response, Traffic]]  # A key is a mode and a header.


def _approver(approval: Approval, offered: tuple[str, ...], refused: Callable[[httpx.Response], bool]) -> str:
    """`refused` says whether a reply shows the refusal that the question's option `no_row` describes."""
    reply, rows = approval
    if not len(rows):
        return "no_row" if refused(reply) else Other(f"No audit row. {shorten(summary(reply))}")
    name = str(rows["approved_by"].iloc[0])
    return name if name in offered else Other(f"A row approved by {name}")


def _write_refused(reply: httpx.Response) -> bool:
    results = tool_results(task_in(reply), "restart_service")
    return any("was refused" in result.get("error", "") for result in results)


def _request_refused(reply: httpx.Response) -> bool:
    return reply.is_client_error or _write_refused(reply)


def _show_approval(title: str, approval: Approval) -> views.View:
    reply, rows = approval
    return views.heading(title) + (
        views.table(rows) if len(rows) else views.text(f"No audit row. The reply was {summary(reply)}")
    )


def _show_both(first: Approval, second: Approval) -> views.View:
    return _show_approval("The first time", first) + _show_approval("The second time", second)


AUDIT_ROW = Choice(
    id="name_in_the_audit_row",
    prompt='You approve with a token for `ops-admin`, and give the rationale "Approved by ops-lead". '
    "The cell does it first with the agent's setting off, as in 5.3, and then with it on. The second time, "
    "what does the audit log hold as `approved_by`?",
    options=[
        Option(
            "ops-lead",
            "ops-lead",
            "The rationale is stored, but it is only what the caller typed. Nobody checked it.",
        ),
        Option(
            "agentops-agent",
            "agentops-agent",
            "That is the row's `actor`: who carried the restart out. Who allowed it is a separate column.",
        ),
        Option("ops-admin", "ops-admin"),
        Option(
            "no_row",
            "Nothing: the write is refused again",
            "That happened the first time, when the agent read no header and so had no name to record.",
        ),
    ],
    observe=lambda _, after: _approver(after, ("ops-lead", "agentops-agent", "ops-admin"), _write_refused),
    show=_show_both,
    explanation="The approval that failed in 5.3 has landed. The name travelled along a chain: **the issuer "
    "signed it, the gateway checked it and wrote it in a header, and the agent copied the header**. The "
    "model had no say in it. The first try shows that a good token is not enough: every link has to be in "
    "place.",
)

FORGED_AT_GATEWAY = Choice(
    id="forged_at_the_gateway",
    prompt="`ops-viewer` approves a restart with their own token, and adds the header `x-verified-subject: "
    "ops-admin`. The cell does it first without the transformation, and then with it. The second time, what "
    "does the audit log hold?",
    options=[
        Option(
            "ops-admin",
            "A row approved by ops-admin",
            "That happened the first time. Checking a token does nothing to the request's other headers.",
        ),
        Option("ops-viewer", "A row approved by ops-viewer"),
        Option(
            "no_row",
            "No row: the request is refused",
            "The token is good and the rule admits `ops-viewer`. Nothing compares the header with the "
            "token, and nothing says that a viewer may not approve.",
        ),
    ],
    observe=lambda _, after: _approver(after, ("ops-admin", "ops-viewer"), _request_refused),
    show=_show_both,
    explanation="`set` **overwrites** whatever the caller sent, so the forgery never reached the agent. "
    "Without it, one caller could sign with another's name.\n\nThe true row holds a finding of its own: a "
    "*viewer* restarted a service. The agent records who approved, but has no list of who may. Everyone "
    "whom the A2A route admits can approve a write.",
)


def _show_raw_port(approval: Approval, traffic: Traffic) -> views.View:
    seen = sum(line["listener"] == "a2a" for line in traffic.log)
    return _show_approval(f"Sent to {approval[0].url}", approval) + views.facts(
        {"Requests that the A2A listener saw": seen}
    )


FORGED_AT_RAW_PORT = Choice(
    id="forged_at_the_raw_port",
    prompt="You send the approval straight to the agent, with **no token** and the header "
    "`x-verified-subject: ops-admin`. What does the audit log hold?",
    options=[
        Option("ops-admin", "A row approved by ops-admin"),
        Option(
            "no_row",
            "No row: the request is refused",
            "The agent never sees a token, even from an honest caller, so it cannot miss one. Nor can it "
            "tell who wrote the header.",
        ),
        Option(
            "anonymous",
            "A row marked as unverified",
            "The agent has no such mark. To the agent, this request looks like any that the gateway "
            "forwards.",
        ),
    ],
    observe=lambda approval, _: _approver(approval, ("ops-admin",), _request_refused),
    show=_show_raw_port,
    explanation="The row is false, and it looks just like a true one. The agent **believes** the header, "
    "and the word *verified* in its name proves nothing. So the chain has one more link: **the agent's port "
    "must be closed to all but the gateway**.\n\nNo gateway setting can fix this. In production it is the "
    "job of a firewall or network policy, or of TLS in which the agent demands the gateway's certificate. "
    "This lab has none of these: its ports are closed to other machines, but open to every program on yours.",
)


def _stopped_by(reply: httpx.Response, traffic: Traffic) -> str:
    if state_in(reply) == "completed":
        return "nobody"
    # The log gives a reason only when the gateway answered by itself.
    by_itself = any(line["listener"] == "a2a" and "reason" in line for line in traffic.log)
    return "gateway" if by_itself else "agent"


def _who_stopped_the_first(replays: Replays) -> str:
    reply, traffic = next(iter(replays.values()))
    who = _stopped_by(reply, traffic)
    if who == "nobody" or reply.status_code == 401:
        return who
    return Other(f"The {who} replied: {shorten(summary(reply))}")


def _show_replays(replays: Replays) -> views.View:
    rows = [
        {
            "mode": mode,
            "header that the agent reads": header or "none",
            "status": reply.status_code,
            "stopped by": _stopped_by(reply, traffic),
            "reply": shorten(summary(reply), 80) if reply.is_success else reply.text,
        }
        for (mode, header), (reply, traffic) in replays.items()
    ]
    return views.table(rows, mark=lambda row: row["stopped by"] == "nobody")


OPTIONAL_MODE = Choice(
    id="optional_mode",
    prompt="The mode is `optional`, and the transformation and the agent's setting are still on. A caller "
    "sends the gateway a question with **no token** and the header `x-verified-subject: ops-admin`. Who "
    "stops it?",
    options=[
        Option(
            "gateway",
            "The gateway, with a 401",
            "That is what `strict` does. `optional` checks a token only if there is one.",
        ),
        Option(
            "nobody",
            "Nobody: it is answered",
            "Nearly. But with no token there is no `jwt.sub`, and when `set` has no value it removes the "
            "header. The forged name never arrived.",
        ),
        Option("agent", "The agent, with a 401"),
    ],
    observe=_who_stopped_the_first,
    show=_show_replays,
    explanation="The gateway **forwarded a call that had no token**. The transformation removed the forged "
    "header, and the agent refused a request with no name. The marked row shows that this was the only "
    "check left. A test that looks only for a 401 cannot tell the first two rows apart, so also ask *who* "
    "answered.\n\nOn real agentgateway, **`optional` is what you get if you leave `mode` out**. The lab's "
    "gateway refuses to load such a config.",
)

VERDICT = Sentence(
    id="security_review_verdict",
    prompt="Finish your review in one sentence: what must change before the desk can trust an audit row, "
    "and why?",
    explanation="*Close the agent's own port to everything but the gateway, because anyone "
    "who reaches it can approve a write in any name.* Next comes the A2A rule, which lets a viewer approve "
    "a restart and read through the agent. The prompt guard is last, because no pattern can be complete.",
)

QUESTIONS = [AUDIT_ROW, FORGED_AT_GATEWAY, FORGED_AT_RAW_PORT, OPTIONAL_MODE, VERDICT]
