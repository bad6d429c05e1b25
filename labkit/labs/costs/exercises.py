"""A forecast of the worst case, and limits that admit honest work and stop each runaway."""

from collections.abc import Callable
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import one_route_config
from labkit.labs.costs.growth import billed
from labkit.labs.costs.limits import limit_hit, refusal, usage
from labkit.wire import a2a

LIMITS = ("model_calls_per_message", "tokens_per_session", "messages_per_minute")
HONEST_WORK = ("Triage INC-002.", "What is the status of checkout?", "Show the logs for checkout.")
LARGEST_LIMIT = 10**9
FORECAST_CALLS = 4
# With a larger cap the loop is over its allowance all the same, and the check would only take longer.
LONGEST_LOOP = 20
_TOO_TIGHT = {
    "model_calls": "cap-admits-the-engineer",
    "session_tokens": "budget-admits-the-engineer",
    "rate": "rate-admits-the-engineer",
}


def check_worst_case(forecast: Callable[..., Any], trial: Trial) -> None:
    ample = trial.random.randint(100_000, 900_000)
    settings = {"AGENT_A2A_MAX_LLM_CALLS": FORECAST_CALLS, "AGENT_MAX_TOKENS_PER_SESSION": ample}
    stack, http = trial.start(["agent", "tools", "model"], settings=settings)
    stack.call("model", "script", behaviour="loop")
    text = " ".join(trial.word() for _ in range(trial.random.randint(1, 200)))

    def paid_for_a_loop(padding: int) -> list[int]:
        """`padding` makes the message longer, and so each call more costly, by that many tokens."""
        before = len(stack.call("model", "calls"))
        http.post(stack.urls["agent"], json=a2a.send(text + "." * 4 * padding))
        return billed(stack.call("model", "calls")[before:])

    # A new budget needs a new agent, which is slow. So the budget stays, and the costs move around it.
    costs, cap = paid_for_a_loop(0), FORECAST_CALLS - 1
    first, two = costs[0], sum(costs[:2])
    spare = costs[2] + trial.random.randint(1, 400)  # Each of the first two calls has this much.
    budget = two + 2 * spare
    stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=cap, AGENT_MAX_TOKENS_PER_SESSION=budget)

    # The starter fails here, so these steps show no single call's cost: a prediction asks about those.
    for probe, story, most, tokens, spent in (
        ("cap-stops-the-loop", "The cap comes first", cap, budget, sum(paid_for_a_loop(0))),
        ("cap-may-be-every-call", "The cap allows every call", FORECAST_CALLS, ample, sum(costs)),
    ):
        trial.probe(probe)
        got = forecast(costs, most, tokens)
        tried = f"{story}: {len(costs)} costs, a cap of {most} and a budget of {tokens}"
        trial.expect(got == spent, tried, repr(got), f"{spent}, which the model billed")
    for probe, story, padding in (
        ("last-call-paid-in-full", "The budget runs out during a call", spare + 100),
        ("exact-budget-leaves-none", "The budget is spent exactly", spare),
        ("one-token-allows-a-call", "One token is left after a call", budget - first - 1),
        ("first-call-always-made", "The first call is over the budget", budget - first + 1),
    ):
        trial.probe(probe)
        got, paid = forecast([cost + padding for cost in costs], cap, budget), paid_for_a_loop(padding)
        wanted = f"{sum(paid)}, which the model billed as {' + '.join(map(str, paid))}"
        trial.expect(got == sum(paid), f"{story}: {trial.doing}", repr(got), wanted)


WORST_CASE = Exercise(
    id="worst_case_tokens",
    title="forecast the worst case",
    takes="function",
    check=check_worst_case,
    hints=[
        "No formula is needed. Play the agent: go through `costs[:cap]`, and keep a total.",
        "Think of the pasted log. Does the agent look at its budget before a call, or after?",
        "Before each call, stop if the total so far is `budget` or more. A call that does start is paid in "
        "full.",
    ],
)


def check_spending_limits(limits: Any, trial: Trial) -> None:
    trial.probe("three-whole-numbers")
    well_formed = (
        isinstance(limits, dict)
        and limits.keys() == set(LIMITS)
        and all(
            type(value) in (int, float) and 1 <= value <= LARGEST_LIMIT and value % 1 == 0
            for value in limits.values()
        )
    )
    wanted = f"A dict with a whole number from 1 to {LARGEST_LIMIT:,} for each of: {', '.join(LIMITS)}"
    trial.expect(well_formed, "Reading your limits", repr(limits), wanted)
    cap, budget, rate = (int(limits[name]) for name in LIMITS)
    bucket = {"maxTokens": rate, "tokensPerFill": rate, "fillInterval": "60s"}
    stack, http = trial.start(
        ["gateway", "agent", "tools", "model"],
        config=one_route_config(3001, {"a2a": {}, "localRateLimit": [bucket]}, {"host": "localhost:8080"}),
        settings={"AGENT_A2A_MAX_LLM_CALLS": cap, "AGENT_MAX_TOKENS_PER_SESSION": budget},
        bare=True,
        frozen_clock=True,
    )

    def send(text: str, session: str, to: str = "gateway_a2a") -> httpx.Response:
        return http.post(stack.urls[to], json=a2a.send(text, contextId=session))

    def hold(runaway: str, allowance: int, step: Callable[[], httpx.Response]) -> None:
        trial.probe(f"{runaway}-within-allowance")
        stack.advance_clock(60)
        spent, stopped = 0, None
        while not stopped and spent <= allowance:
            reply = step()
            spent, stopped = spent + usage(reply).tokens, refusal(reply)
        got = f"It spent {spent:,} tokens. {stopped or 'Nothing had stopped it.'}"
        trial.expect(spent <= allowance, f"The {runaway}", got, f"It is stopped within {allowance:,} tokens")

    shift, marathon = trial.word(), trial.word()
    for number, text in enumerate(HONEST_WORK, 1):
        reply = send(text, shift)
        trial.probe(_TOO_TIGHT.get(limit_hit(reply), "engineer-is-answered"))
        refused = refusal(reply)
        trial.expect(
            not refused, f"The engineer's message {number}: {text}", refused or "Answered", "An answer"
        )
    # The messages are the notebook's own, so that what a learner measures there holds here to the token.
    stack.call("model", "script", behaviour="loop", times=LONGEST_LOOP, when="circles")
    hold("loop", 10_000, lambda: send("Go round in circles.", trial.word()))
    # A message a minute passes any rate limit, so the marathon can skip the gateway and its clock.
    hold("marathon", 20_000, lambda: send("Repeat after me: still there?", marathon, to="agent"))
    hold("flood", 10_000, lambda: send("Repeat after me: ping", trial.word()))


SPENDING_LIMITS = Exercise(
    id="spending_limits",
    title="set the limits",
    takes="data",
    check=check_spending_limits,
    hints=[
        "Each limit has a floor, which the engineer's table gives you, and a ceiling, which one of the "
        "runaways sets.",
        "The engineer's whole session costs more than the loop may spend, so the budget cannot be what "
        "stops the loop. The plot in section 1 shows what a loop has spent after each call.",
        "A short message costs a little over 900 tokens. Leave the budget at least one call's room below "
        "the marathon's allowance, because it overshoots.",
    ],
)
