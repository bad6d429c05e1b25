"""Which limit stops which runaway, and what each limit costs."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.evaluation.fold import Usage, usage_of
from labkit.labs.costs.growth import billed
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire import a2a
from labkit.wire.replies import state_in, summary, task_in

Runaways = dict[str, list[httpx.Response]]  # The keys are the runaways.
_RUNAWAYS = {
    "loop": "loop: one message, five model calls",
    "marathon": "marathon: five slow messages in one session",
    "flood": "flood: five quick messages in five sessions",
}


def refusal(reply: httpx.Response) -> str | None:
    """Why a message got no answer, or None if it got one."""
    if not (task := task_in(reply)):
        return shorten(summary(reply))
    return None if a2a.state(task) == "completed" else f"Task {a2a.state(task)}: {a2a.status_text(task)}"


def usage(reply: httpx.Response) -> Usage:
    return usage_of(task_in(reply) or {})


def limit_hit(reply: httpx.Response) -> str:
    """The limit that stopped a message: `rate`, `model_calls` or `session_tokens`. Empty if none did."""
    cause = a2a.status_metadata(task) if (task := task_in(reply)) else {}
    if 429 in (reply.status_code, cause.get("http_status")):
        return "rate"
    return cause["bound"] if cause.get("bound") in ("model_calls", "session_tokens") else ""


def _stopped(replies: Runaways) -> list[str] | Other:
    for name, sent in replies.items():
        for reply in sent:
            if refusal(reply) and not limit_hit(reply):
                return Other(
                    f"A message of the {name} got no answer, though no limit stopped it. {refusal(reply)}"
                )
    return [name for name, sent in replies.items() if any(map(limit_hit, sent))]


def _show_runaways(replies: Runaways) -> views.View:
    rows = []
    for name, sent in replies.items():
        used = [usage(reply) for reply in sent]
        rows.append(
            {
                "caller": name,
                "answered": f"{sum(not refusal(reply) for reply in sent)} of {len(sent)}",
                "model calls sent": sum(one.model_calls for one in used),
                "tokens": f"{sum(one.tokens for one in used):,}",
                "stopped by": next(filter(None, map(refusal, sent)), "nothing"),
            }
        )
    return views.table(rows, mark=lambda row: row["stopped by"] != "nothing")


def _which_are_stopped(name: str, limit: str, explanation: str, **notes: str) -> Several:
    return Several(
        id=name,
        prompt=f"{limit} Which runaways are cut short?",
        options=[Option(key, label, notes[key]) for key, label in _RUNAWAYS.items()],
        observe=_stopped,
        show=_show_runaways,
        explanation=explanation,
    )


CALL_CAP = _which_are_stopped(
    "stopped_by_call_cap",
    "The cap is 3 model calls.",
    "The cap counts within **one message**. It bounds how deep a single task can go, and has no view of how "
    "many tasks there are.",
    loop="All of the loop's calls belong to one message, so the fourth was refused.",
    marathon="The count starts again with each message, even in the same session, and each of these needs "
    "one call.",
    flood="Each of the flood's messages needs one call, which is well under the cap.",
)

BUDGET = _which_are_stopped(
    "stopped_by_budget",
    "The budget is 2,500 tokens a session.",
    "The budget counts within **one session**, whether one message spends it or many. But the caller "
    "chooses the session, and a new one is free.",
    loop="The budget is checked before every model call, and not just when a message arrives, so it also "
    "ends a loop.",
    marathon="The marathon's messages all draw on the same session's budget, which time does not refill.",
    flood="Each of the flood's messages opened a new session, with a whole budget of its own.",
)

RATE_LIMIT = _which_are_stopped(
    "stopped_by_rate_limit",
    "The gateway lets 3 requests a minute through to the agent.",
    "The rate limit counts **requests in a minute**, whatever each one costs. It is the only one of the "
    "three that sees across sessions, and it is blind to what happens inside one.",
    loop="The loop is one request to the agent. Its model calls take another route, with a limit of its own.",
    marathon="One message a minute never comes near three. A rate limit bounds speed, and not the total.",
    flood="The flood's five requests came in one minute, so the last two were refused.",
)


def _what_the_paste_cost(reply: httpx.Response, traffic: Traffic) -> str:
    spent = sum(billed(traffic.model_calls))
    state = state_in(reply)
    if not traffic.model_calls and (reply.is_client_error or limit_hit(reply)):
        return "nothing"
    if 45_000 <= spent <= 55_000 and state in ("completed", "failed"):
        return "all_answered" if state == "completed" else "all_unanswered"
    return Other(f"{spent:,} tokens. {refusal(reply) or 'The message was answered.'}")


PASTE = Choice(
    id="pasting_a_log",
    prompt="The session's budget is 4,000 tokens. What does that one message cost?",
    options=[
        Option(
            "nothing",
            "Nothing, as it is refused before any call",
            "The agent compares the budget with what the session has already spent, and that was zero.",
        ),
        Option(
            "budget",
            "About 4,000, as it is cut to fit",
            "Nothing trims the message. A model call is made whole or not at all.",
        ),
        Option("all_answered", "About 50,000, and it is answered"),
        Option(
            "all_unanswered",
            "About 50,000, and the task fails",
            "The answer was already paid for, so the agent delivers it. It is the next call that would be "
            "refused.",
        ),
    ],
    observe=_what_the_paste_cost,
    show=lambda reply, traffic: views.facts(
        {
            "Tokens that the model counted": f"{sum(billed(traffic.model_calls)):,}",
            "Outcome": refusal(reply) or "Task completed",
        }
    ),
    explanation="The agent learns what a call cost from the model's reply. So a budget refuses the call "
    "**after** the one that crosses it, and a session can overshoot by one whole call. To bound that call, "
    "limit the size of a request at the gateway, as in lab 3.8.",
)


def _what_the_engineer_got(flooded: list[httpx.Response], reply: httpx.Response) -> str:
    if reply.status_code == 429:
        return "http_429"
    state = state_in(reply)
    return state if state in ("completed", "failed") else Other(shorten(summary(reply)))


SHARED_CEILING = Choice(
    id="after_the_flood",
    prompt="The model route allows 2,500 tokens a minute, and the flood runs. In the same minute the "
    "on-call engineer asks a first question, in a new session. What do they get?",
    options=[
        Option(
            "completed",
            "A completed task, with the answer",
            "The gateway keeps one count for the route. It cannot tell whose message is behind a model call.",
        ),
        Option("failed", "A failed task, under HTTP 200"),
        Option(
            "http_429",
            "HTTP 429 Too Many Requests",
            "There was a 429, but the agent got it, from the model route. The engineer's own request was "
            "let in.",
        ),
    ],
    observe=_what_the_engineer_got,
    show=lambda flooded, reply: _show_runaways({"flood": flooded, "engineer": [reply]}),
    explanation="A ceiling on model tokens protects the bill from every kind of runaway, and it does so by "
    "letting one caller use up everybody's share. The request rate limit is shared in the same way. Keep "
    "such a ceiling as the last resort, set well above honest use. Being fair needs a count for each "
    "verified caller.",
)

QUESTIONS = [CALL_CAP, BUDGET, RATE_LIMIT, PASTE, SHARED_CEILING]
