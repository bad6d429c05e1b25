"""The lab's questions and exercises. Students get this file, so it holds no solution."""

from labkit import views
from labkit.course import Choice, Exercise, Fields, Lab, Number, Option, Order, Other, Sentence, Several
from labkit.course.probes import probe_rate_limit
from labkit.wire import a2a
from labkit.wire.replies import state_in, summary

# No question holds its answer. `lab.reveal` hands its evidence to `observe`, which says what happened,
# and to `show`, which draws it. An option's third text is shown only to those who got that option wrong.

BURST = Number(
    id="quota_burst",
    prompt="You fetch the card 70 times at once. How many fetches are refused?",
    unit="requests",
    too_low="The gateway keeps no queue. Every request past the last token is refused.",
    too_high="The bucket starts full, so a burst gets through until it is empty.",
    observe=lambda replies: sum(reply.status_code == 429 for reply in replies),
    show=views.status_runs,
    explanation="Each request takes one token. Once the bucket is empty, the gateway answers `429`.",
)


def what_became_of(reply):
    if reply.status_code == 429:
        return "refused"
    # Students change the request, so `Other` reports an outcome that no option describes.
    return "completed" if state_in(reply) == "completed" else Other(summary(reply))


MESSAGE = Choice(
    id="quota_message",
    prompt="Fetches of the card have emptied the bucket. You send the agent its first message. What happens?",
    options=[
        Option("completed", "The agent answers", "The bucket counts every request on the route."),
        Option("refused", "The gateway refuses the message"),
    ],
    observe=what_became_of,
    show=views.exchange,
    explanation="The limit belongs to the route. A cheap request costs one token, as a costly one does.",
    points=2,  # The default is 1. A prediction earns its points for being made.
)

STILL_OPEN = Several(
    id="quota_still_open",
    prompt="The bucket of the agent's route is empty. Which of these still get `200 OK`?",
    options=[
        Option("card", "The card, through the gateway", "That is the route with the empty bucket."),
        Option("direct", "The card, straight from the agent", "The gateway never sees this request."),
        Option("models", "The list of models, through the gateway", "That route has a bucket of its own."),
    ],
    observe=lambda replies: [key for key, reply in replies.items() if reply.status_code == 200],
    show=lambda replies: views.facts({key: reply.status_code for key, reply in replies.items()}),
    explanation="A limit protects one route, and only from callers who cannot go around the gateway.",
)

CARD = Fields(
    id="quota_card",
    prompt="You fetch the card from the agent, and then through the gateway. Which fields differ?",
    options=[  # Each key is a path in the JSON.
        Option("supportedInterfaces[].url", "The interfaces' addresses", "The gateway puts in its own."),
        Option("capabilities", "The capabilities", "The gateway adds nothing about its limit."),
        Option("skills[].id", "The skills' ids", "The gateway does not change what the agent offers."),
    ],
    observe=lambda direct, proxied: (direct, proxied),
    show=lambda direct, proxied: views.json_diff(direct, proxied, ("agent", "gateway")),
    explanation="The card sends callers to the gateway, and does not warn them of the limit there.",
)

ROUTES = Order(
    id="quota_routes",
    prompt="You ask the agent one question. In which order does the gateway first call these?",
    options=[
        Option("model", "The model", "The model is told which tools there are, so their list comes first."),
        Option("tools", "The tools", "The agent lists its tools before it calls the model."),
        Option("agent", "The agent", "Nothing happens until your message reaches the agent."),
    ],
    observe=lambda traffic: dict.fromkeys(hop.route[-1] for hop in traffic.hops),
    show=lambda traffic: views.sequence(traffic.hops),
    explanation="One question takes tokens from three buckets, and any of them can run out.",
)

FAIRNESS = Sentence(  # You mark it yourself. Your rubric says what it is worth.
    id="quota_fairness",
    prompt="All callers share one bucket. In one sentence: what can go wrong?",
    explanation="One busy caller can take every token, and the others are then refused.",
)


# A check tries the answer, and records each step with `trial.expect(ok, tried, got, wanted)`.
# Students can read and run the checks here. The grader prefers those in the solutions folder.


def three_a_minute(config, trial):
    stack, http = trial.start(["gateway", "agent"], config=config, frozen_clock=True)
    card = stack.urls["gateway_a2a"] + a2a.CARD_PATH
    probe_rate_limit(trial, stack, lambda: http.get(card).status_code, requests=3)


def one_example(wait, trial):
    trial.probe("example")
    got = wait(429, 20)
    trial.expect(got == 20, trial.doing, got, "20")


CONFIG = Exercise(
    id="quota_config",
    title="three requests a minute",
    takes="text",
    check=three_a_minute,
    hints=["`maxTokens` is how many can pass at once.", "How many tokens come back, and how often?"],
)
BUCKET = Exercise(  # With no `check` here, the notebook says only that the answer was handed in.
    id="quota_bucket",
    title="a burst, then a trickle",
    takes="data",
    hints=["The burst is the size of the bucket.", "The trickle is what each refill adds."],
)
WAIT = Exercise(
    id="quota_wait",
    title="how long to wait",
    takes="function",
    check=one_example,
    hints=["Only one status means that the bucket is empty.", "`min` caps a number."],
    points=4,  # The default is 3.
)

LAB = Lab(
    id="10.1",
    title="Quota",
    minutes=20,
    questions=[BURST, MESSAGE, STILL_OPEN, CARD, ROUTES, FAIRNESS],
    exercises=[CONFIG, BUCKET, WAIT],
)
