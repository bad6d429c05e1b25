"""Find a dead process from one reply, and write a config from nothing."""

from collections.abc import Callable
from typing import Any

import httpx

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.course.probes import probe_rate_limit, result_or_error
from labkit.course.routes import document_of, routes_in
from labkit.labs.gateway_setup.outages import symptom
from labkit.wire import a2a, chat, mcp
from labkit.wire.replies import state_in, status_line
from stack.launcher import Stack

SERVICES = ("gateway", "agent", "tools", "model")
CASES = (None, *SERVICES)  # This order is front to back, so that a learner meets one new case at a time.
NO_BACKOFF = {"AGENT_RETRY_BACKOFF_S": 0}
REQUESTS_A_MINUTE = 10
SEARCH = "search_runbooks"


def _diagnoses(diagnose: Callable[..., Any], trial: Trial) -> dict[str | None, Any]:
    """What the function returns or raises in each case. They are shuffled, so it cannot count its calls."""
    stack, _ = trial.start(SERVICES, settings=NO_BACKOFF)
    results: dict[str | None, Any] = {}
    killed = None
    for dead in trial.random.sample(CASES, len(CASES)):
        if killed:
            stack.start(killed)
        if killed := dead:
            stack.kill(killed)
        results[dead] = result_or_error(diagnose, stack.urls["gateway_a2a"], raise_timeouts=True)
    return results


def check_what_is_down(diagnose: Callable[..., Any], trial: Trial) -> None:
    results = _diagnoses(diagnose, trial)
    for dead in CASES:
        trial.probe(f"finds-dead-{dead}" if dead else "none-if-all-is-well")
        trial.doing = f"Your function, with {f'the {dead} dead' if dead else 'everything running'}"
        if isinstance(named := results[dead], AnswerRaised):
            raise named
        trial.expect(named == dead, trial.doing, repr(named), repr(dead))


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
    wanted = "HTTP 200, by a route from this listener to the right backend"
    trial.expect(reply.is_success, f"{what} on port {port}", status_line(reply), wanted)
    return reply


def _logged(stack: Stack, field: str) -> Any:
    """The newest value of a field. A config can filter lines out, so the log may even be empty."""
    return next((line[field] for line in reversed(stack.access_log()) if field in line), None)


def _check_nothing_extra(config: str, trial: Trial) -> None:
    """No request can show that a listener or a route is absent, so this reads the config."""
    document = document_of(config)
    binds = document.get("binds") or []  # The older layout, with routes inside their listener.
    routes = routes_in(config)
    for probe, what, count, wanted in (
        ("three-listeners", "the listeners", len(document.get("gateways") or {}) + len(binds), 3),
        ("one-route-each", "the routes", len(routes), 3),
        (
            "one-backend-each",
            "each route's backends",
            max((len(r.get("backends") or []) for r in routes), default=0),
            1,
        ),
    ):
        trial.probe(probe)
        trial.expect(count <= wanted, f"Counting {what}", count, f"No more than {wanted}")


def _check_agent_listener(stack: Stack, http: httpx.Client, trial: Trial) -> None:
    origin = stack.urls["gateway_a2a"]
    trial.probe("leads-to-the-agent")
    card = _send(trial, 3001, "Fetching the agent's card", lambda: http.get(origin + a2a.CARD_PATH))
    trial.probe("a2a-policy")
    rewritten = f"{origin}/" in card.text
    trial.expect(
        rewritten,
        "Reading the addresses in that card",
        "They name the gateway" if rewritten else "They name the agent's own port",
        "They name the gateway, which the `a2a` policy sees to",
    )


def _check_tools_listener(stack: Stack, http: httpx.Client, trial: Trial) -> None:
    def send(what: str, body: a2a.Json) -> httpx.Response:
        return _send(trial, 3000, what, lambda: mcp.post(http, stack.urls["gateway_mcp"], body))

    trial.probe("leads-to-the-tools")
    names = mcp.tool_names(send("Listing the tools", mcp.list_tools()))
    search = next((name for name in names if name.endswith(SEARCH)), SEARCH)  # It may have a prefix.
    send(f"Calling {search}", mcp.call_tool(search, query=trial.word()))
    trial.probe("logs-the-tool")
    tool = _logged(stack, "gen_ai.tool.name")
    trial.expect(
        tool == SEARCH,
        "Reading that call's log line",
        tool or "It names no tool",
        "The tool's name, which only an `mcp` backend can read",
    )


def _check_model_listener(stack: Stack, http: httpx.Client, trial: Trial) -> None:
    trial.probe("leads-to-the-model")
    url, prompt = stack.urls["gateway_llm"] + chat.PATH, chat.request(trial.word())
    _send(trial, 4000, "Calling the model", lambda: http.post(url, json=prompt))
    trial.probe("logs-the-tokens")
    used = _logged(stack, "gen_ai.usage.input_tokens")
    trial.expect(
        used,
        "Reading that call's log line",
        f"{used} input tokens" if used else "It counts no tokens",
        "A count of tokens, which only an `ai` backend can read",
    )


def check_first_config(config: str, trial: Trial) -> None:
    stack, http = trial.start(SERVICES, config=config, settings=NO_BACKOFF, frozen_clock=True)
    origin = stack.urls["gateway_a2a"]
    _check_nothing_extra(config, trial)
    for check in (_check_agent_listener, _check_tools_listener, _check_model_listener):
        check(stack, http, trial)

    stack.refill_buckets()
    probe_rate_limit(trial, stack, lambda: http.get(origin + a2a.CARD_PATH).status_code, REQUESTS_A_MINUTE)

    trial.probe("answers-a-question")
    stack.refill_buckets()
    reply = http.post(origin, json=a2a.send("What is the status of inventory?"))
    trial.expect(
        state_in(reply) == "completed", "Asking the agent about inventory", symptom(reply), "A completed task"
    )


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
