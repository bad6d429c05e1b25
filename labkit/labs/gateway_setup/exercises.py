"""Find a dead process from one reply, and write a config from nothing."""

from collections.abc import Callable
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.labs.gateway_setup.outages import symptom
from labkit.wire import a2a, mcp
from stack.launcher import Stack

SERVICES = ("gateway", "agent", "tools", "model")
NO_BACKOFF = {"AGENT_RETRY_BACKOFF_S": 0}
REQUESTS_A_MINUTE = 10


def check_what_is_down(diagnose: Callable[..., Any], trial: Trial) -> None:
    stack, _ = trial.start(SERVICES, settings=NO_BACKOFF)
    faults = [*SERVICES, None]
    # First from the front to the back, so that a learner meets one new case at a time.
    for dead in [None, *SERVICES, *trial.random.choices(faults, k=5)]:
        if dead:
            stack.kill(dead)
        tried = f"Your function, with the {dead} dead" if dead else "Your function, with everything running"
        try:
            named = diagnose(stack.urls["gateway_a2a"])
        finally:
            trial.doing = tried
        trial.expect(named == dead, tried, repr(named), repr(dead))
        if dead:
            stack.start(dead)


WHAT_IS_DOWN = Exercise(
    id="what_is_down",
    title="find the fault",
    takes="function",
    check=check_what_is_down,
    hints=[
        "Work from the front to the back. Is there a response at all? Is its status 200? Did the task "
        "complete?",
        "With no gateway there is no `reply` to look at: catch `httpx.ConnectError`. An error status means "
        "that the gateway is alive.",
        'For a task whose `a2a.state(task)` is `"failed"`, read '
        '`task["status"]["message"]["metadata"]["error"]`. It is `"tools_unreachable"` or '
        '`"model_error"`.',
    ],
)


def _send(trial: Trial, port: int, what: str, request: Callable[[], httpx.Response]) -> httpx.Response:
    """One request that must succeed. It names the course's port, since that is what the learner wrote."""
    try:
        reply = request()
    except httpx.ConnectError:
        trial.expect(
            False,
            f"Connecting to port {port}",
            "Nothing listens there",
            f"An entry under `gateways` with `port: {port}`",
        )
        raise
    trial.expect(
        reply.is_success,
        f"{what} on port {port}",
        "HTTP 200" if reply.is_success else reply,
        "HTTP 200, by a route from this listener to the right backend",
    )
    return reply


def _check_listeners(stack: Stack, http: httpx.Client, trial: Trial) -> None:
    front, tools, model = (stack.urls[f"gateway_{name}"] for name in ("a2a", "mcp", "llm"))
    card = _send(trial, 3001, "Fetching the agent's card", lambda: http.get(front + a2a.CARD_PATH))
    rewritten = f"{front}/" in card.text
    trial.expect(
        rewritten,
        "Reading the addresses in that card",
        "They name the gateway" if rewritten else "They name the agent's own port",
        "They name the gateway, which the `a2a` policy sees to",
    )

    search = mcp.call_tool("search_runbooks", query=trial.word())
    _send(trial, 3000, "Calling search_runbooks", lambda: mcp.post(http, tools, search))
    tool = stack.access_log()[-1].get("gen_ai.tool.name")
    trial.expect(
        tool,
        "Reading that call's log line",
        tool or "It names no tool",
        "The tool's name, which only an `mcp` backend can read",
    )

    prompt = {"model": "lab-model", "messages": [{"role": "user", "content": trial.word()}]}
    _send(trial, 4000, "Calling the model", lambda: http.post(f"{model}/v1/chat/completions", json=prompt))
    used = stack.access_log()[-1].get("gen_ai.usage.input_tokens")
    trial.expect(
        used,
        "Reading that call's log line",
        f"{used} input tokens" if used else "It counts no tokens",
        "A count of tokens, which only an `ai` backend can read",
    )


def check_first_config(config: str, trial: Trial) -> None:
    stack, http = trial.start(SERVICES, config=config, settings=NO_BACKOFF)
    front = stack.urls["gateway_a2a"]
    _check_listeners(stack, http, trial)

    def admits(wanted: int, when: str) -> None:
        sent = REQUESTS_A_MINUTE + 2
        admitted = sum(http.get(front + a2a.CARD_PATH).is_success for _ in range(sent))
        trial.expect(
            admitted == wanted,
            f"{sent} requests to port 3001, {when}",
            f"{admitted} got through",
            f"{wanted} get through",
        )

    stack.load_config(config)  # Fills the buckets, and starts their minute.
    admits(REQUESTS_A_MINUTE, "all at once")
    stack.advance_clock(30)
    admits(0, "30 seconds later")
    stack.advance_clock(30)
    admits(REQUESTS_A_MINUTE, "a minute after the first")

    stack.advance_clock(60)
    reply = http.post(front, json=a2a.send("Triage INC-002"))
    answered = reply.is_success and a2a.answer(a2a.task(reply))
    trial.expect(answered, "Asking the agent to triage INC-002", symptom(reply), "A completed task")


FIRST_CONFIG = Exercise(
    id="first_config",
    title="a config from an empty file",
    takes="text",
    check=check_first_config,
    hints=[
        "Begin with `TWO_AN_HOUR`, and get port 3001 right before you add the others. `a2a: {}` goes under "
        "`policies`, beside `localRateLimit`.",
        "Each listener needs a name under `gateways`, and a route whose `gateways:` repeats that name. `404 "
        "route not found` means that a listener has no route.",
        "The two snippets go under the `backends:` of the second and third route. For 10 a minute, both "
        "`maxTokens` and `tokensPerFill` are 10, and `fillInterval` is `60s`.",
    ],
)
