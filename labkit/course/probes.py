"""What many checks share: ways to set up a stack and to call an answer, probes, and values to probe with."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from labkit.course.routes import document_of
from labkit.course.trial import AnswerRaised, Trial
from labkit.wire.client import AgentClient
from stack.launcher import AGENT_SUBJECT, IDENTITY_HEADER, Stack

TICK_S = 1 / 1024  # This is about a millisecond. It is a power of two, so sums with it are exact.
COURSE_SUBJECTS = ("ops-admin", "ops-viewer", "ops-intern", AGENT_SUBJECT)
# The options of a stack whose agent has no gateway, and takes the caller's name from a header.
AGENT_ALONE: dict[str, Any] = {
    "services": ("agent", "tools", "model"),
    "settings": {"AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER},
}
_QUOTED = re.compile(r""""([^"\\]+)"|'([^'\\]+)'""")


def start_agent(trial: Trial, caller: str) -> tuple[Stack, AgentClient]:
    """An agent with no gateway, and a client that calls it as `caller`."""
    stack, http = trial.start(**AGENT_ALONE)
    return stack, AgentClient(http, stack.urls["agent"], {IDENTITY_HEADER: caller})


def one_route_config(port: int, policies: dict[str, Any], backend: dict[str, Any]) -> str:
    route = {"policies": policies, "backends": [backend]}
    return json.dumps({"gateways": {"default": {"port": port}}, "routes": [route]})


def result_or_error(answer: Callable[..., Any], *arguments: Any, raise_timeouts: bool = False) -> Any:
    """What the learner's function returns, or the `AnswerRaised` that it raises.

    A timeout that is raised ends the check, and the judge then finds out whether the machine caused it.
    """
    try:
        return answer(*arguments)
    except AnswerRaised as error:
        if raise_timeouts and error.kind.endswith("Timeout"):
            raise
        return error


def call_answer(trial: Trial, tried: str, answer: Callable[..., Any], *arguments: Any) -> Any:
    """Calls the learner's function. If it raises, the feedback shows `tried` in place of the arguments."""
    try:
        return answer(*arguments)
    finally:
        trial.doing = tried


def probe_rate_limit(
    trial: Trial, stack: Stack, send: Callable[[], int], requests: int, seconds: int = 60
) -> None:
    """Expects exactly `requests` in each period of `seconds`. `send` makes one and returns its status.

    The stack needs `frozen_clock=True`, and a full bucket whose period has only now begun.
    """

    def expect(tried: str, wanted: int) -> None:
        status = send()
        trial.expect(status == wanted, tried, f"HTTP {status}", f"HTTP {wanted}")

    def use_up(when: str, too_few: str, too_many: str) -> None:
        trial.probe(too_few)
        for number in range(1, requests + 1):
            expect(f"Request {number}, {when}", 200)
        trial.probe(too_many)
        expect(f"Request {requests + 1}, {when}", 429)

    use_up("from a full bucket", "rate-admits-the-limit", "rate-refuses-one-more")
    trial.probe("rate-no-early-refill")
    stack.advance_clock(seconds - TICK_S)
    expect(f"One more request, a millisecond before {seconds} seconds have passed", 429)
    stack.advance_clock(TICK_S)
    use_up(f"once {seconds} seconds have passed", "rate-refills-on-time", "rate-refills-no-more")


def expect_tool_call(trial: Trial, tried: str, arrived: bool, allowed: bool, refusal: str) -> None:
    wanted = "It reaches the server" if allowed else "The gateway refuses it"
    trial.expect(arrived == allowed, tried, "It reached the server" if arrived else refusal, wanted)


def values_named_in(config: str) -> list[str]:
    """Every text value in a config that the gateway has accepted, and every quoted text inside one.

    No fresh name can find an extra origin, audience or subject that an answer allows. Trying these does.
    """
    texts = list(_texts(document_of(config)))
    quoted = [one or other for text in texts for one, other in _QUOTED.findall(text)]
    return list(dict.fromkeys([*texts, *quoted]))


def matching(values: Iterable[str], pattern: str) -> list[str]:
    return [value for value in values if re.fullmatch(pattern, value)]


def paths_among(values: Iterable[str]) -> list[str]:
    return matching(values, "/[!-~]*")


def look_alikes(name: str, trial: Trial) -> list[str]:
    """Names that pass for `name` if it is matched by its start, its end or a part, or in any letter case."""
    return [name + trial.word(), trial.word() + name, name[:-1], name.swapcase()]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
