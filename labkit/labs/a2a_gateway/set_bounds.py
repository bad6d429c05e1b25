"""The exercise in which the learner sets three of the five bounds."""

from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import one_route_config, probe_rate_limit
from labkit.wire import a2a
from labkit.wire.client import AgentClient
from labkit.wire.replies import task_summary
from stack.launcher import Stack

KEYS = BUCKET, CALLS, BUDGET = "localRateLimit", "AGENT_A2A_MAX_LLM_CALLS", "AGENT_MAX_TOKENS_PER_SESSION"
PER_MINUTE, GATEWAYS, SESSION_TOKENS = 40, 2, 20_000


def check(bounds: Any, trial: Trial) -> None:
    trial.probe("three-keys")
    given = list(bounds) if isinstance(bounds, dict) else bounds
    has_them = isinstance(bounds, dict) and bounds.keys() == set(KEYS)
    trial.expect(has_them, "Reading the keys of `desk_bounds`", given, f"A dict with {', '.join(KEYS)}")
    buckets = bounds[BUCKET] if isinstance(bounds[BUCKET], list) else [bounds[BUCKET]]
    stack, http = trial.start(
        ["gateway", "agent", "tools", "model"],
        config=one_route_config(3001, {BUCKET: buckets}, {"host": "localhost:8080"}),
        settings={key: bounds[key] for key in (CALLS, BUDGET)},
        bare=True,
        frozen_clock=True,
    )
    health = f"{stack.urls['gateway_a2a']}/healthz"
    probe_rate_limit(trial, stack, lambda: http.get(health).status_code, PER_MINUTE // GATEWAYS)
    agent = AgentClient(http, stack.urls["agent"])
    _probe_model_calls(trial, stack, agent)
    _probe_budget(trial, stack, agent)


def _probe_model_calls(trial: Trial, stack: Stack, agent: AgentClient) -> None:
    trial.probe("triage-finishes")
    triage = agent.task(a2a.send("Triage INC-002"))
    trial.expect(a2a.state(triage) == "completed", "Triage INC-002", task_summary(triage), "completed")

    trial.probe("runaway-gets-no-more")
    stack.call("model", "script", behaviour="loop")
    calls = _used(agent.task(a2a.send("What is the status of inventory?")), "modelCalls")
    stack.call("model", "reset")
    wanted = "No more model calls than a triage needs"
    trial.expect(calls <= _used(triage, "modelCalls"), "A model that loops", f"{calls} model calls", wanted)


def _probe_budget(trial: Trial, stack: Stack, agent: AgentClient) -> None:
    """The answer is fixed and a token is four characters, so one message can cost any exact amount."""
    stack.call("model", "script", behaviour="say", text="Noted.")
    least = _used(agent.task(a2a.send("note")), "totalTokenCount")
    for probe, spent, wanted in (
        ("session-goes-on-below-its-budget", SESSION_TOKENS - 1, "completed"),
        ("session-stops-at-its-budget", SESSION_TOKENS, "failed"),
    ):
        trial.probe(probe)
        first = agent.task(a2a.send("note" * (1 + spent - least)))
        after = agent.task(a2a.send("note", contextId=first["contextId"]))
        tried = f"One more message, in a session that has spent {_used(first, 'totalTokenCount'):,} tokens"
        trial.expect(a2a.state(after) == wanted, tried, task_summary(after), wanted)


def _used(task: a2a.Json, what: str) -> int:
    return int(task.get("metadata", {}).get("usage", {}).get(what, 0))


DESK_BOUNDS = Exercise(
    id="desk_bounds",
    title="set the desk's bounds",
    takes="data",
    check=check,
    points=0,  # A notebook from the first release lacks it, and must still earn full marks.
    hints=[
        "Each gateway has a bucket of its own, and the two together must admit 40.",
        'Send `"Triage INC-002"` from a new cell. The task\'s `["metadata"]["usage"]` counts its calls.',
        "The model is called once for each tool that it asks for, and once more for the answer.",
    ],
)
