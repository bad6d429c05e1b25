"""What the SDK and the gateway do for an agent, and what they leave to its author."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.labs.first_agent.caller import state_of
from labkit.wire import a2a
from labkit.wire.a2a import Json
from labkit.wire.cors import Fetch
from labkit.wire.replies import accepted, state_in, summary, task_in


def _show_task(reply: httpx.Response) -> views.View:
    if not (task := task_in(reply)):
        return views.exchange(reply)
    texts = [a2a.text_of(artifact) for artifact in task.get("artifacts", [])]
    return views.facts({"Task state": a2a.state(task), "Artifacts": repr(texts)})


def _ending(reply: httpx.Response) -> str:
    state = state_in(reply)
    return state if state in ("completed", "working", "failed") else Other(summary(reply))


NO_ENDING = Choice(
    id="executor_returns_early",
    prompt="This `work` method starts work, adds its answer and returns. It never calls `task.complete()`. "
    "What is the task's state in the reply?",
    options=[
        Option(
            "completed",
            "completed",
            "A return does not tell the SDK that the work went well. Only your code can say that.",
        ),
        Option("working", "working"),
        Option("failed", "failed", "The SDK sets `failed` when `execute` raises. This one raised nothing."),
    ],
    observe=_ending,
    show=_show_task,
    explanation="The task keeps the last state that you gave it. Nothing is running now, so a caller who "
    "waits for this task to end waits for ever. Every path through `execute` needs an ending.",
)


def _what_is_stored(reply: httpx.Response) -> str:
    texts = [a2a.text_of(artifact).split() for artifact in (task_in(reply) or {}).get("artifacts", [])]
    words = ["one", "two", "three"]
    kept = {"joined": [words], "separate": [[w] for w in words], "first": [words[:1]], "last": [words[2:]]}
    return next((key for key, value in kept.items() if value == texts), Other(summary(reply)))


SAME_ID = Choice(
    id="chunks_with_one_id",
    prompt="This `work` method calls `add_artifact` three times, with the same `artifact_id` and no other "
    "option. The texts are `one`, `two` and `three`. What does the finished task hold?",
    options=[
        Option(
            "joined",
            "One artifact, with all three words",
            "The id says which artifact is meant. It does not say that the text should be added.",
        ),
        Option("separate", "Three artifacts", "That happens when each call has its own id, or none."),
        Option("first", "One artifact: one", "A later call with the same id is not ignored."),
        Option("last", "One artifact: three"),
    ],
    observe=_what_is_stored,
    show=_show_task,
    explanation="A chunk replaces the artifact that has its id, unless you pass `append=True`. The first "
    "chunk creates the artifact, so it must not have `append`: the SDK fails a task that appends to nothing.",
)


def _what_stopped(reply: httpx.Response, events: list[Json], sweeps: list[Json]) -> list[str]:
    holds = {
        "reply": state_in(reply) == "canceled",
        "stream": any(state_of(a2a.unwrap(event)[1]) == "canceled" for event in events),
        "sweep": any(sweep["state"] == "stopped" for sweep in sweeps),
    }
    return [key for key, true in holds.items() if true]


EMPTY_CANCEL = Several(
    id="cancel_that_does_nothing",
    prompt="This agent's `cancel` method is empty. You send `CancelTask` while its sweep runs. Which of "
    "these are true afterwards?",
    options=[
        Option(
            "reply",
            "The reply says that the task is canceled",
            "If `cancel` leaves the task open, the SDK stores it as canceled.",
        ),
        Option(
            "stream",
            "The task's stream gets an event that says canceled",
            "The SDK only closed the stream. An event goes out when your code sends one.",
        ),
        Option(
            "sweep",
            "The checker's sweep has stopped",
            "The sweep runs in another program, and the SDK knows nothing about it.",
        ),
    ],
    observe=_what_stopped,
    show=lambda reply, events, sweeps: (
        views.facts({"The reply to CancelTask": summary(reply)})
        + views.heading("The stream")
        + views.timeline(events)
        + views.heading("The checker")
        + views.table(sweeps)
    ),
    explanation="The SDK calls your `cancel`, and then interrupts `execute` at the `await` where it waits. "
    "That is all that it can stop. The engineer reads *canceled*, while the test orders go on. Work that you "
    "started in another program is yours to stop.",
)


def _what_the_page_read(card: Fetch, message: Fetch) -> str:
    if card.response is not None and not card.response.is_success:
        return Other(summary(card.response))
    if message.response is not None and not accepted(message.response):
        return Other(summary(message.response))
    if card.readable:
        return "both" if message.readable else "card_only"
    return Other("Only the message works") if message.readable else "neither"


def _show_fetches(card: Fetch, message: Fetch) -> views.View:
    return views.table(
        {
            "request": name,
            "asked first": "no" if fetched.preflight is None else "yes",
            "sent": "no" if fetched.response is None else "yes",
            "the browser's verdict": fetched.reason,
        }
        for name, fetched in {"GET the card": card, "POST a message": message}.items()
    )


ORIGIN_ONLY = Choice(
    id="origin_alone",
    prompt="The gateway's `cors` policy lists the web client's origin, and has no other setting. The web "
    "client fetches the card, and then posts a message. Which of the two work?",
    options=[
        Option(
            "both",
            "Both",
            "The origin is allowed. But a message also carries headers, and those need permission too.",
        ),
        Option("card_only", "Only the card"),
        Option("neither", "Neither", "A plain GET needs only the origin, and the policy lists it."),
    ],
    observe=_what_the_page_read,
    show=_show_fetches,
    explanation="A message has two headers that a page may not send freely: `Content-Type` with JSON, and "
    "`A2A-Version`. The browser asked first, and the gateway allowed neither. So the message was never sent. "
    "A page that connects and then cannot send often has this fault.",
)

QUESTIONS = [NO_ENDING, SAME_ID, EMPTY_CANCEL, ORIGIN_ONLY]
