import json
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.evaluation.fold import usage_of
from labkit.labs.costs.growth import billed
from labkit.labs.costs.limits import refusal
from labkit.wire import a2a

LIMITS = ("model_calls_per_message", "tokens_per_session", "messages_per_minute")
HONEST_WORK = ("Triage INC-002.", "What is the status of checkout?", "Show the logs for checkout.")
LARGEST_LIMIT = 10**9
FORECAST_CALLS = 4
# With a larger cap the loop is over its allowance all the same, and the check would only take longer.
LONGEST_LOOP = 20


def check_worst_case(forecast: Callable[..., Any], trial: Trial) -> None:
    stack, http = trial.start(["agent", "tools", "model"])
    stack.call("model", "script", behaviour="loop")
    text = " ".join(trial.word() for _ in range(trial.random.randint(1, 200)))

    def costs_of_a_loop(cap: int, budget: int) -> list[int]:
        stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=cap, AGENT_MAX_TOKENS_PER_SESSION=budget)
        before = len(stack.call("model", "calls"))
        http.post(stack.urls["agent"], json=a2a.send(text))
        return billed(stack.call("model", "calls")[before:])

    ample, cap = trial.random.randint(100_000, 900_000), trial.random.randint(2, 3)
    costs = costs_of_a_loop(FORECAST_CALLS, ample)
    # The starter fails here, so this step shows no single call's cost: a prediction asks about those.
    got, spent = forecast(costs, cap, ample), sum(costs_of_a_loop(cap, ample))
    tried = f"The cap comes first: {len(costs)} costs, a cap of {cap} and a budget of {ample}"
    trial.expect(got == spent, tried, repr(got), f"{spent}, which the model billed")
    for story, budget in (
        ("The budget runs out during a call", sum(costs[: cap - 1]) + trial.random.randint(1, 500)),
        ("The budget is spent exactly", sum(costs[: trial.random.randint(1, 2)])),
        ("The first call is over the budget", trial.random.randint(1, 500)),
    ):
        got, paid = forecast(costs, FORECAST_CALLS, budget), costs_of_a_loop(FORECAST_CALLS, budget)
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
    route = {"policies": {"a2a": {}, "localRateLimit": [bucket]}, "backends": [{"host": "localhost:8080"}]}
    stack, http = trial.start(
        ["gateway", "agent", "tools", "model"],
        config=json.dumps({"gateways": {"default": {"port": 3001}}, "routes": [route]}),
        settings={"AGENT_A2A_MAX_LLM_CALLS": cap, "AGENT_MAX_TOKENS_PER_SESSION": budget},
        bare=True,
    )

    def send(text: str, session: str) -> tuple[int, str | None]:
        reply = http.post(stack.urls["gateway_a2a"], json=a2a.send(text, contextId=session))
        return usage_of(a2a.task(reply)).tokens if reply.status_code == 200 else 0, refusal(reply)

    def hold(runaway: str, allowance: int, step: Callable[[], tuple[int, str | None]]) -> None:
        stack.advance_clock(60)
        spent, stopped = 0, None
        while not stopped and spent <= allowance:
            tokens, stopped = step()
            spent += tokens
        got = f"It spent {spent:,} tokens. {stopped or 'Nothing had stopped it.'}"
        trial.expect(spent <= allowance, runaway, got, f"It is stopped within {allowance:,} tokens")

    def chat() -> tuple[int, str | None]:
        stack.advance_clock(60)
        return send(f"Repeat after me: {trial.word()}", marathon)

    shift, marathon = trial.word(), trial.word()
    for number, text in enumerate(HONEST_WORK, 1):
        _, refused = send(text, shift)
        trial.expect(
            not refused, f"The engineer's message {number}: {text}", refused or "Answered", "An answer"
        )
    stack.call("model", "script", behaviour="loop", times=LONGEST_LOOP, when="circles")
    hold("The loop", 10_000, lambda: send("Go round in circles.", trial.word()))
    hold("The marathon", 20_000, chat)
    hold("The flood", 10_000, lambda: send(f"Repeat after me: {trial.word()}", trial.word()))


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
