"""Three questions, each about a way in which evidence can mislead."""

from typing import Any

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Question, Sentence, Several
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire.replies import state_in, status_line, summary


def _healthy_signs(ready: httpx.Response, card: httpx.Response, reply: httpx.Response) -> list[str]:
    signs = {
        "ready": ready.status_code == 200,
        "card": card.is_success and b"supportedInterfaces" in card.content,
        "task": state_in(reply) == "completed",
        "status": reply.status_code == 200,
    }
    return [name for name, healthy in signs.items() if healthy]


def _log(traffic: Traffic) -> views.View:
    def row(line: dict[str, Any]) -> dict[str, Any]:
        return {
            "route": line.get("route"),
            "status": line.get("http.status"),
            "reason": line.get("reason"),
            "error": line.get("error"),
        }

    return views.table(map(row, traffic.log), mark=lambda row: (row["status"] or 0) >= 400)


def _routes_with_errors(traffic: Traffic, reply: httpx.Response) -> str:
    if not traffic.log:
        return Other("The access log has no line for this request")
    errors = [line for line in traffic.log if line.get("http.status", 0) >= 400]
    routes = sorted({(line.get("route") or "no route").rpartition("/")[2] for line in errors})
    if set(routes) <= {"a2a", "llm"}:
        return "+".join(routes) or "none"
    return Other(f"The log shows a status of 400 or more on: {', '.join(routes)}")


def _after_the_repair(before: httpx.Response, after: httpx.Response) -> str:
    statuses = before.status_code, after.status_code
    if statuses == (401, 401) or after.status_code in (200, 403):
        return str(after.status_code)
    return Other(f"HTTP {before.status_code} before the repair, and after it {status_line(after)}")


HEALTHY_SIGNS = Several(
    id="signs_of_health",
    prompt="The gateway's config names the wrong path for the tools. Which of these still happen?",
    options=[
        Option(
            "ready",
            "The readiness check answers 200",
            "Readiness says that the gateway has loaded a config. It calls no backend.",
        ),
        Option(
            "task",
            "A question about inventory ends in a completed task",
            "The agent lists its tools before it does anything else, and could not.",
        ),
        Option(
            "card", "The card is served", "The card comes from the agent, which needs no tool to serve it."
        ),
        Option(
            "status",
            "That question gets HTTP 200",
            "A failed task is a successful reply about a failure. The HTTP status does not show it.",
        ),
    ],
    observe=_healthy_signs,
    show=lambda ready, card, reply: views.facts(
        {
            "Readiness": status_line(ready),
            "The card": status_line(card),
            "The question": f"HTTP {reply.status_code}",
            "Inside that reply": shorten(summary(reply), 200),
        }
    ),
    explanation="Three signs were good while the agent could do nothing. So begin with a real request from "
    "an honest caller, and read **what is inside** the reply.",
)

WHICH_ROUTE = Choice(
    id="route_of_the_error",
    prompt="The agent has an outdated API key for its model. A caller asks about inventory. On which routes "
    "does the access log show a status of 400 or more?",
    options=[
        Option(
            "a2a", "Only a2a", "The caller's own token was good, and the agent answered them with HTTP 200."
        ),
        Option(
            "a2a+llm",
            "Both a2a and llm",
            "The error did not travel back as an HTTP status. The agent turned it into a failed task.",
        ),
        Option("llm", "Only llm"),
        Option(
            "none",
            "None",
            "The agent's calls to its model cross the gateway too, and are logged like any other.",
        ),
    ],
    observe=_routes_with_errors,
    show=lambda traffic, reply: _log(traffic) + views.facts({"The caller saw": summary(reply)}),
    explanation="One message makes several requests, and the fault shows on **the hop where it is**. In the "
    "log, `route` says which part of the config to read and `reason` which policy answered. The repair may "
    "still be on the other side of that hop: here it is a setting of the agent.",
)

AFTER_A_REPAIR = Choice(
    id="stranger_after_a_repair",
    prompt="A deployment expects the wrong token issuer, so everyone gets 401. Its authorization rule is "
    '`jwt.sub.startsWith("ops-")`, and only `ops-admin` is meant to get in. You correct the issuer and '
    "nothing else. What does `ops-intern` get, with a valid token?",
    options=[
        Option("200", "200: the agent answers"),
        Option(
            "401",
            "401: the same as before",
            "That 401 was about the issuer, which you corrected. It was never about who the intern is.",
        ),
        Option(
            "403",
            "403: the rule refuses",
            "The rule asks only how the name begins, and `ops-intern` begins that way too.",
        ),
    ],
    observe=_after_the_repair,
    show=lambda before, after: views.facts(
        {"Before the repair": summary(before), "After it": summary(after)}
    ),
    explanation="**One fault can hide another.** The intern was refused, but for a reason that also refused "
    "everyone else. A refusal is evidence only while the honest request succeeds, so send all the traffic "
    "again after every repair.",
)

HANDOVER = Sentence(
    id="handover_note",
    prompt="Write one line of the handover note: the fault that could have done most harm, the evidence "
    "that showed it, and your repair.",
    explanation="For example: every task failed, and the log showed 401 on the llm route; I gave the agent "
    "the current key, and the same question now completes while a call with no key still gets 401. A good "
    "note names a request that the next person can send again.",
)
QUESTIONS: list[Question] = [HEALTHY_SIGNS, WHICH_ROUTE, AFTER_A_REPAIR, HANDOVER]
