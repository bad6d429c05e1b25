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
# With a larger cap the loop is over its allowance all the same, and the check would only take longer.
LONGEST_LOOP = 20


def check_worst_case(forecast: Callable[..., Any], trial: Trial) -> None:
    stack, http = trial.start(["agent", "tools", "model"])
    stack.call("model", "script", behaviour="loop")
    cap = trial.random.randint(5, 7)

    def costs_of_a_loop(text: str, budget: int) -> list[int]:
        stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=cap, AGENT_MAX_TOKENS_PER_SESSION=budget)
        before = len(stack.call("model", "calls"))
        http.post(stack.urls["agent"], json=a2a.send(text))
        return billed(stack.call("model", "calls")[before:])

    def compare(story: str, costs: list[int], budget: int) -> None:
        got = forecast(costs[0], growth, cap, budget)
        wanted = f"{sum(costs)}, which the model billed as {' + '.join(map(str, costs))}"
        trial.expect(got == sum(costs), f"{story}: {trial.doing}", repr(got), wanted)

    def message() -> str:
        return " ".join(trial.word() for _ in range(trial.random.randint(1, 200)))

    text, ample = message(), trial.random.randint(100_000, 900_000)
    costs = costs_of_a_loop(text, ample)
    growth = costs[1] - costs[0]
    compare("The cap comes first", costs, ample)
    for story, sent, budget in (
        ("The budget runs out during a call", text, sum(costs[:3]) + trial.random.randint(1, 500)),
        ("The budget is spent exactly", text, sum(costs[: trial.random.randint(2, 4)])),
        ("The first call is over the budget", message(), trial.random.randint(1, 500)),
    ):
        compare(story, costs_of_a_loop(sent, budget), budget)


WORST_CASE = Exercise(
    id="worst_case_tokens",
    title="forecast the worst case",
    takes="function",
    check=check_worst_case,
    hints=[
        "No formula is needed. Play the agent: go round a loop at most `cap` times, and keep a total.",
        "Counting from zero, call number `n` costs `first + n * growth`.",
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
        "stops the loop. Read the cap off the plot in section 1.",
        "A short message costs a little over 900 tokens. Leave the budget at least one call's room below "
        "the marathon's allowance, because it overshoots.",
    ],
)
