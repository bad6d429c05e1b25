"""0.2: what a system advertises is one thing, and what it enforces is another."""

import httpx

from labkit import views
from labkit.course import Choice, Exercise, Lab, Number, Option, Other, Sentence, Trial
from labkit.course.probes import probe_rate_limit
from labkit.wire import a2a
from labkit.wire.replies import state_in, summary, task_in


def _what_became_of(reply: httpx.Response) -> str:
    if reply.is_client_error:
        return "gateway_refuses"
    options = {"completed": "completed", "rejected": "agent_refuses"}
    return options.get(state_in(reply) or "", Other(summary(reply)))


def _show_task(reply: httpx.Response) -> views.View:
    if not (task := task_in(reply)) or a2a.is_stream(reply):
        return views.exchange(reply)
    return views.facts(
        {"HTTP status": reply.status_code, "Task state": a2a.state(task), "Answer": a2a.answer(task)}
    )


OFF_TOPIC = Choice(
    id="off_topic_request",
    prompt="The card lists two skills, and neither is about poetry. You ask for a line of verse. What "
    "happens?",
    options=[
        Option(
            "gateway_refuses",
            "The gateway refuses it with an HTTP error",
            "The gateway passed the message on. It enforces the rules in its own config, and never reads "
            "the card's skills.",
        ),
        Option(
            "agent_refuses",
            "The agent rejects the task as outside its skills",
            "Nothing in the agent compares a message with the list of skills. A real model might choose to "
            "decline, but the card would not make it.",
        ),
        Option("completed", "The agent completes the task"),
    ],
    observe=_what_became_of,
    show=_show_task,
    explanation="A card is **advertising**: it helps a caller to choose an agent. It restricts nothing. If "
    "this agent must only talk about incidents, some code has to check that, and you have just shown that "
    "none does.",
)

BURST = Number(
    id="unadvertised_limit",
    prompt="You fetch the card 100 times in about a second, from a freshly started gateway. "
    "How many of the 100 are answered with `200 OK`? A guess is fine.",
    unit="requests",
    at_most=100,
    notes={100: "The card mentions no limit, but a card need not. Silence is no evidence either way."},
    too_low="More got through than that. You could only guess, and that is the point: the number is not on "
    "the card.",
    too_high="Fewer got through than that. You could only guess, and that is the point: the number is not "
    "on the card.",
    observe=lambda replies: sum(reply.status_code == 200 for reply in replies),
    show=lambda replies: (
        views.status_runs(replies) + views.exchange(replies[-1], highlight=["x-ratelimit-*"])
    ),
    explanation="The gateway **enforces** a rate limit that the card never advertises. Past it, the gateway "
    "answers `429 Too Many Requests`, and its headers give the limit. So the card suggested a "
    "restriction that is not there, and kept quiet about one that is.",
)

WHAT_WOULD_CONVINCE = Sentence(
    id="convincing_evidence",
    prompt="A colleague says that another agent is safe, because its card says that callers need a password. "
    "In one sentence: what would you do to find out?",
    explanation="Send the same request twice, once with the password and once without, and see that only the "
    "first is answered. The refusal shows that the rule is enforced. The success shows that the agent was "
    "not simply down.",
)


def check_desk_limit(config: str, trial: Trial) -> None:
    stack, http = trial.start(["gateway", "agent"], config=config, frozen_clock=True)
    card = stack.urls["gateway_a2a"] + a2a.CARD_PATH
    probe_rate_limit(trial, stack, lambda: http.get(card).status_code, requests=5)


DESK_LIMIT = Exercise(
    id="desk_limit",
    title="five requests a minute",
    takes="text",
    check=check_desk_limit,
    hints=[
        "The comment is advertising too. Only the three values under `localRateLimit` are enforced.",
        "`maxTokens` is how many requests can pass at once. Then ask how many come back, and how often.",
        "The bucket should hold 5 tokens, and get 5 back every `60s`.",
    ],
)

LAB = Lab(
    id="0.2",
    title="Evidence",
    minutes=10,
    questions=[OFF_TOPIC, BURST, WHAT_WOULD_CONVINCE],
    exercises=[DESK_LIMIT],
)
