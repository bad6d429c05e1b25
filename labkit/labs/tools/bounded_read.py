"""The check of `bounded_read`."""

import re
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer, look_alikes
from labkit.wire import a2a

DEFAULT_LINES, MOST_LINES = 10, 50
_OTHER_ARGUMENT = {"service": "limit", "limit": "service"}


def _described(result: Any) -> str:
    match result:
        case {"lines": [first, *_, last] as lines, **others} if not others:
            return f"{len(lines)} lines, from {first!r} to {last!r}"
    return repr(result)


def _error_in(result: Any) -> str:
    match result:
        case {"error": str(sentence), **others} if not others:
            return sentence.lower()
    return ""


def check_bounded_read(read: Callable[..., Any], trial: Trial) -> None:
    busy, quiet, silent, unknown, invented = (trial.word() for _ in range(5))
    sizes = {busy: MOST_LINES + trial.random.randint(5, 20), quiet: DEFAULT_LINES - 1, silent: 0}
    logs = {service: [trial.word() for _ in range(size)] for service, size in sizes.items()}
    some = trial.random.randint(DEFAULT_LINES + 1, MOST_LINES - 1)

    def call(probe: str, arguments: a2a.Json) -> tuple[str, Any]:
        trial.probe(probe)
        tried = f"The arguments {arguments}, where the logs have this many lines: {sizes}"
        return tried, call_answer(trial, tried, read, logs, arguments)

    honest: dict[str, a2a.Json] = {
        "limit-admits-1": {"service": busy, "limit": 1},
        "limit-admits-50": {"service": busy, "limit": MOST_LINES},
        "returns-the-last-lines": {"service": busy, "limit": some},
        "limit-defaults-to-10": {"service": busy},
        "short-log-returned-whole": {"service": quiet},
        "limit-above-the-length": {"service": quiet, "limit": MOST_LINES},
        "empty-log-is-no-error": {"service": silent},
    }
    for probe, arguments in honest.items():
        tried, got = call(probe, arguments)
        lines = logs[arguments["service"]][-arguments.get("limit", DEFAULT_LINES) :]
        trial.expect(got == {"lines": lines}, tried, _described(got), _described({"lines": lines}))

    def expect_an_error(probe: str, arguments: a2a.Json, argument: str) -> None:
        tried, got = call(probe, arguments)
        error, wanted = _error_in(got), f"An error that names the argument {argument!r}"
        trial.expect(error, tried, _described(got), f"{wanted}, and no lines")
        trial.probe("error-names-the-argument")
        trial.expect(argument in error, tried, repr(got), wanted)
        if other := _OTHER_ARGUMENT.get(argument):
            trial.probe("error-names-no-other-argument")
            trial.expect(
                not re.search(rf"\b{other}\b", error), tried, repr(got), f"{wanted}, and not {other!r}"
            )

    bad_limits: dict[str, list[Any]] = {
        "limit-refuses-51": [MOST_LINES + 1],
        "limit-refuses-below-1": [0, -1],
        "limit-refuses-text": ["5", invented],
        "limit-refuses-a-fraction": [some + 0.5],
        "limit-refuses-true": [True],
        "limit-refuses-none": [None],
        "limit-refuses-a-list-or-dict": [[some], {}],
    }
    for probe, limits in bad_limits.items():
        for limit in limits:
            expect_an_error(probe, {"service": busy, "limit": limit}, "limit")
    bad_services: dict[str, list[Any]] = {
        "service-must-exist": [unknown, "inventory", ""],
        "service-is-never-guessed": [*look_alikes(busy, trial), f" {busy}"],
        "service-must-be-text": [[busy], {}, None, 1],
    }
    for probe, services in bad_services.items():
        for service in services:
            expect_an_error(probe, {"service": service, "limit": some}, "service")
    expect_an_error("service-is-required", {"limit": some}, "service")
    expect_an_error("service-is-required", {}, "service")
    for name, value in {invented: "ERROR", "level": "ERROR", "query": None, "limits": some}.items():
        expect_an_error("no-other-argument", {"service": busy, name: value}, name)
    expect_an_error("no-other-argument", {"service": busy, "limit": some, invented: 1}, invented)


BOUNDED_READ = Exercise(
    id="bounded_read",
    title="write a bounded read",
    takes="function",
    check=check_bounded_read,
    returns_dict=True,
    hints=[
        "Check each argument first and return early. Read the log only when nothing is left to refuse.",
        "Check a value's type before its range. A list cannot be looked up in a dict, and `lines[-0:]` is "
        "every line.",
        "To Python, `True` is an `int`, so use `type(limit) is int`. The invented arguments are "
        "`arguments.keys() - {'service', 'limit'}`.",
    ],
)
