"""A gateway config for each stage of a rollout, judged without any random draw."""

import json
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import look_alikes
from labkit.course.routes import document_of, routes_in
from labkit.labs.promotion_and_rollback.versions import ADDRESSES, STABLE_ONLY, start_stubs
from labkit.wire import a2a
from labkit.wire.replies import summary, task_in

PIN = "x-agent-version"
CHANCE = "x-chance-of-this-backend"
MOST_BACKENDS = 8


def _drawn(route: a2a.Json) -> list[a2a.Json]:
    return [backend for backend in route.get("backends") or [] if backend.get("weight", 1)]


def _with_one_backend(value: Any, place: int) -> Any:
    """Each route keeps only its backend at `place`, and its replies say what chance that backend had."""
    if isinstance(value, list):
        return [_with_one_backend(item, place) for item in value]
    if not isinstance(value, dict):
        return value
    if not (backends := _drawn(value)):
        return {key: _with_one_backend(item, place) for key, item in value.items()}
    weights = [backend.get("weight", 1) for backend in backends]
    chance = Fraction(weights[place] if place < len(weights) else 0, sum(weights))
    policies = (value.get("policies") or {}) | {"responseHeaderModifier": {"set": {CHANCE: str(chance)}}}
    return value | {"backends": [backends[place % len(backends)]], "policies": policies}


def check_rollout_config(config_for: Callable[..., Any], trial: Trial) -> None:
    stack, http, _ = start_stubs(trial, STABLE_ONLY)

    def expect(percent: int, callers: list[tuple[str, str | None, int]]) -> None:
        """A caller is a probe's name, the value of their header, and the candidate's percentage of them."""
        trial.probe("returns-a-config")
        config = config_for(percent)
        trial.expect(isinstance(config, dict | str), trial.doing, repr(config), "A config, as a dict or YAML")
        config = config if isinstance(config, str) else json.dumps(config)
        stack.load_config(config)
        places = max((len(_drawn(route)) for route in routes_in(config)), default=0)
        wanted = f"At most {MOST_BACKENDS} backends on a route"
        trial.expect(places <= MOST_BACKENDS, trial.doing, f"{places} backends", wanted)
        trial.expect(3001 in stack.gateway_ports, trial.doing, f"Ports {stack.gateway_ports}", "Port 3001")

        def request(pin: str | None) -> str:
            return f"rollout_config({percent}), and a message with {f'{PIN}: {pin}' if pin else 'no pin'}"

        shares: dict[str | None, Fraction] = defaultdict(Fraction)
        for place in range(max(places, 1)):
            stack.load_config(json.dumps(_with_one_backend(document_of(config), place)))
            for probe, pin, _ in callers:
                trial.probe(probe)
                url = stack.urls["gateway_a2a"] + (f"/{trial.word()}" if place else "/")
                reply = http.post(url, json=a2a.send(trial.word()), headers={PIN: pin} if pin else {})
                version = a2a.answer(task_in(reply) or {})
                trial.expect(
                    version in ADDRESSES, request(pin), summary(reply), "One of the versions answers"
                )
                if version == "candidate":
                    shares[pin] += 100 * Fraction(reply.headers[CHANCE])
            trial.probe("logs-the-task-state")
            for (_, pin, _), line in zip(callers, stack.access_log()[-len(callers) :], strict=True):
                got = f"Its line in the log has a2a.task.state: {line.get('a2a.task.state')}"
                wanted = "The task's state, which only a route with the `a2a` policy logs"
                trial.expect("a2a.task.state" in line, request(pin), got, wanted)
        for probe, pin, share in callers:
            trial.probe(probe)
            got = f"The candidate gets {float(shares[pin]):.4g}% of such messages"
            trial.expect(shares[pin] == share, request(pin), got, f"{share}%")

    def pinned(percent: int) -> list[tuple[str, str | None, int]]:
        return [
            ("splits-by-percent", None, percent),
            ("pin-to-candidate", "candidate", 100),
            ("pin-to-stable", "stable", 0),
        ]

    some = trial.random.randint(2, 49)
    others = [value for version in ADDRESSES for value in look_alikes(version, trial)]
    expect(some, [*pinned(some), *(("other-values-are-no-pin", value, some) for value in others)])
    for percent in (1, 99):
        expect(percent, pinned(percent))
    for percent, probe in ((0, "rollback-leaves-no-way-in"), (100, "promotion-leaves-no-way-back")):
        expect(percent, [(probe, pin, percent) for pin in (None, *ADDRESSES)])


ROLLOUT_CONFIG = Exercise(
    id="rollout_config",
    title="a config for each stage",
    takes="function",
    returns_dict=True,
    check=check_rollout_config,
    hints=[
        "Begin with the split. A backend's share is its `weight` divided by the sum of the route's weights, "
        "so make the two add up to 100.",
        "Each pin is one more route, with `matches` and one backend. It inherits nothing, so it needs its "
        "own `policies`.",
        'A match is `[{"headers": [{"name": "x-agent-version", "value": {"exact": "stable"}}]}]`. Add the '
        "two pinned routes only if `0 < percent < 100`.",
    ],
)
