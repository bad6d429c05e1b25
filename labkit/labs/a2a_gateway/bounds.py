"""Five bounds on one task, and a stream that dies."""

from typing import Any

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.labs.a2a_gateway.tasks import state_of
from labkit.observe.traffic import Traffic
from labkit.wire import a2a
from labkit.wire.replies import request_body, state_in, summary, task_in


def _bound(task: a2a.Json | None) -> str | None:
    return a2a.status_metadata(task).get("bound") if task else None


def _agent_says(reply: httpx.Response) -> str:
    task = task_in(reply)
    return a2a.status_text(task) or a2a.answer(task) if task else summary(reply)


def _facts(reply: httpx.Response) -> dict[str, Any]:
    if not (task := task_in(reply)):
        return {"HTTP status": reply.status_code, "Body": reply.text}
    return {
        "HTTP status": reply.status_code,
        "Task state": a2a.state(task),
        "Bound hit": _bound(task) or "none",
        "The agent says": _agent_says(reply),
    }


def _admitted(replies: list[httpx.Response]) -> int:
    return sum(reply.status_code == 200 for reply in replies)


REQUEST_RATE = Number(
    id="requests_admitted",
    prompt="The bucket holds 60 tokens and gets 60 back every 60 s, its `fillInterval`. You empty it, wait "
    "30 s, and send 40 more requests. How many of those 40 get through?",
    unit="requests",
    at_most=40,
    notes={
        30: "That would be a steady drip of one token a second. This bucket refills in steps.",
        40: "The bucket does not reset when traffic pauses. Only a whole `fillInterval` refills it.",
    },
    too_high="No token comes back until a whole `fillInterval` has passed.",
    observe=lambda burst, later: _admitted(later),
    show=lambda burst, later: (
        views.side_by_side(
            views.heading("The burst") + views.status_runs(burst),
            views.heading("Later") + views.status_runs(later),
        )
        + views.stacked(views.exchange(reply, ["x-ratelimit-*"]) for reply in later[-1:])
    ),
    explanation="Tokens come back all at once, each whole `fillInterval`. `x-ratelimit-reset` says how many "
    "seconds remain. The bucket counts HTTP requests from all callers together, and a cheap card fetch "
    "takes a token just as a costly message does.",
)


def _admitted_lines(traffic: Traffic) -> list[dict[str, Any]]:
    """The `a2a` policy comes after the bucket, so it marks only the requests that took a token."""
    return [line for line in traffic.log if line.get("protocol") == "a2a"]


RUNAWAY = Number(
    id="runaway_tokens_taken",
    prompt="The model is stuck in a loop and asks for a tool again and again. The agent allows 4 model "
    "calls for one message. How many tokens does your one message take from the bucket of the **A2A "
    "listener**?",
    unit="tokens",
    notes={
        4: "The four model calls did cross the gateway, but on the model listener, which has a bucket of "
        "its own.",
        5: "Your message and the four model calls used different listeners, and each listener has its own "
        "bucket.",
        0: "Your message crossed the A2A listener, so it took a token.",
    },
    too_high="The agent's own calls use the model and MCP listeners, which have buckets of their own.",
    observe=lambda reply, traffic: len(_admitted_lines(traffic)),
    # The task's state is left out, as the next question asks for it.
    show=lambda reply, traffic: (
        views.sequence(traffic.hops)
        + views.facts(
            {
                "Requests that the A2A listener admitted": len(_admitted_lines(traffic)),
                "Model calls": len(traffic.model_calls),
                "The reply says": _agent_says(reply),
            }
        )
    ),
    explanation="The A2A bucket saw one request, however much work that caused. Only the agent knows that "
    "those model calls belong to one message, so it is the agent's call cap that ended the loop.",
)


def _after_the_stall(reply: httpx.Response, traffic: Traffic) -> str:
    if reply.status_code in (500, 504):
        return f"http_{reply.status_code}"
    if state_in(reply) == "failed" and _bound(task_in(reply)) == "model_timeout":
        return "model_timeout"
    return Other(f"The agent's model timeout did not end this request. {summary(reply)}")


TIMEOUT = Choice(
    id="stalled_model",
    prompt="The model never answers, and the agent's model timeout runs out. What does the caller get?",
    options=[
        Option(
            "http_504",
            "HTTP 504 Gateway Timeout",
            "That is what a timeout *in the gateway* looks like. This one ran out in the agent, which "
            "answered normally.",
        ),
        Option(
            "http_500",
            "HTTP 500 from the agent",
            "The request was handled correctly. It is the task that went wrong, and a task has a state for "
            "that.",
        ),
        Option(
            "none",
            "HTTP 200 and a completed task that apologises",
            "`completed` would tell a program that the text is an answer. There was none.",
        ),
        Option("model_timeout", "HTTP 200 and a task in the state failed"),
    ],
    observe=_after_the_stall,
    show=lambda reply, traffic: (
        views.facts(_facts(reply))
        + views.table(
            {key: line.get(key) for key in ("a2a.method", "http.status", "a2a.task.state")}
            for line in _admitted_lines(traffic)
        )
    ),
    explanation="HTTP says whether the request was handled, and the task says whether the work succeeded. A "
    "dashboard that counts only statuses shows this outage as a success. The access log line above has both.",
)


def _answered(replies: dict[str, httpx.Response]) -> list[str] | Other:
    for name, reply in replies.items():
        continues = "contextId" in request_body(reply)["params"].get("message", {})
        if (name, continues) in (("same", False), ("new", True)):
            return Other(f"The message {name!r} had {'a' if continues else 'no'} contextId. {summary(reply)}")
    return [name for name, reply in replies.items() if state_in(reply) == "completed"]


BUDGET = Several(
    id="after_the_budget",
    prompt="Your first message has spent more than the session's whole token budget. Which of these is "
    "answered?",
    options=[
        Option(
            "same",
            "A second message in the same session",
            "The budget is checked before every model call, and this session's is spent.",
        ),
        Option(
            "new",
            "The same message from you, in a new session",
            "The budget belongs to the session, not to you. A new `contextId` starts at zero.",
        ),
    ],
    observe=_answered,
    show=lambda replies: views.table({"message": name} | _facts(reply) for name, reply in replies.items()),
    explanation="A session budget stops one conversation from growing without end. It does not stop a "
    "caller, who can open as many sessions as they like.",
)


def _sent_cancel(traffic: Traffic) -> bool:
    return any(hop.what in ("tasks/cancel", "CancelTask") for hop in traffic.hops)


def _what_stopped_it(hung_up: a2a.Json | None, at_the_end: a2a.Json | None, traffic: Traffic) -> str:
    first, last = state_of(hung_up), state_of(at_the_end)
    if first == "canceled" and not _sent_cancel(traffic):
        return "hanging_up"
    if (first, last) == ("working", "canceled") and _sent_cancel(traffic):
        return "cancel"
    if _bound(at_the_end) == "model_timeout":
        return "neither"
    return Other(f"The task was {first} at the first look, and {last} at the second.")


CANCELLATION = Choice(
    id="stopping_a_task",
    prompt="A task is waiting on a slow model. You close your connection, and then you send `tasks/cancel`. "
    "What stops the task?",
    options=[
        Option(
            "hanging_up",
            "Closing the connection",
            "A task outlives its connection on purpose, so that a dropped line loses no work.",
        ),
        Option("cancel", "The tasks/cancel request"),
        Option(
            "neither",
            "Neither: it runs until the timeout",
            "The cancel did more than change a label: the agent hung up on the model.",
        ),
    ],
    observe=_what_stopped_it,
    show=lambda hung_up, cancelled, traffic: views.facts(
        {
            "After closing the connection": state_of(hung_up),
            "After tasks/cancel" if _sent_cancel(traffic) else "At the end": state_of(cancelled),
            "The model saw its caller hang up": "yes"
            if any(call["hung_up"] for call in traffic.model_calls)
            else "no",
        }
    ),
    explanation="Walking away does not stop the spending. Cancelling is a request of its own, and the agent "
    "passes it on by dropping its model call. Like any request, it needs a token from the gateway's bucket.",
)

SECOND_GATEWAY = Number(
    id="two_gateways",
    prompt="You run two gateways with that same 60-token config in front of the one agent. "
    "A caller sends 150 requests, taking the gateways in turn. How many get through?",
    unit="requests",
    at_most=150,
    notes={
        60: "The config is shared, but the bucket is not. Each process counts in its own memory.",
        150: "Each gateway got 75 requests, which is still more than its bucket holds.",
    },
    too_low="Each gateway has a full bucket of its own.",
    too_high="Each gateway stops at 60.",
    observe=_admitted,
    show=views.status_runs,
    explanation="The `local` in `localRateLimit` means *in this process*. A second gateway doubles the "
    "allowance, and a restart refills it. None of these five bounds is a **quota**, an allowance that "
    "follows a caller wherever they go. That takes a verified identity and a counter that all the gateways "
    "share.\n\n| Bound | Enforced by | Does not stop |\n|---|---|---|\n| Request rate | Each gateway "
    "process | One costly message |\n| Model calls | The agent, for one message | Many messages |\n| "
    "Timeout | The agent, for one model call | Many quick calls |\n| Token budget | The agent, for one "
    "session | A new session |\n| Cancel | The agent, when asked | A caller who just hangs up |",
)


def _what_is_stored(events: list[a2a.Json], stored: a2a.Json) -> str:
    state, answer = a2a.state(stored), a2a.answer(stored)
    if state == "failed":
        return "failed_with_text" if answer else "failed_without_text"
    if state == "working" and not answer:
        return "working_without_text"
    # Nothing in a completed task shows that its answer was cut short.
    return Other(f"{state}, with the answer: {answer}" if answer else f"{state}, with no answer")


DEAD_STREAM = Choice(
    id="after_a_dead_stream",
    prompt="You have received the first words of an answer when the model's connection dies. You then fetch "
    "the stored task. What is it?",
    options=[
        Option(
            "completed_with_text",
            "completed, with the words so far as its answer",
            "Half a sentence can mean the opposite of the whole one, so it must never pass for an answer.",
        ),
        Option("failed_without_text", "failed, with no answer at all"),
        Option(
            "failed_with_text",
            "failed, with the words so far as its answer",
            "The chunks were only ever on the wire. The agent stores an answer when it has all of it.",
        ),
        Option(
            "working_without_text",
            "working, while the agent asks again",
            "The agent does not retry once words have gone out, or you would get the beginning twice.",
        ),
    ],
    observe=_what_is_stored,
    show=lambda events, stored: (
        views.heading("What the stream showed")
        + views.timeline(events)
        + views.facts({"Stored state": a2a.state(stored), "Stored answer": a2a.answer(stored) or "none"})
    ),
    explanation="Streamed text is **provisional**: good for showing progress, and not for acting on. The "
    "stored task is the authority. When a stream ends in any way that you did not expect, fetch the task "
    "and believe that.",
)

QUESTIONS = [REQUEST_RATE, RUNAWAY, TIMEOUT, BUDGET, CANCELLATION, SECOND_GATEWAY, DEAD_STREAM]
