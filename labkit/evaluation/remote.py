"""Runs cases against any A2A agent. The probe's client calls it, so nothing goes to another origin."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import httpx

from labkit.errors import LabError
from labkit.evaluation.cases import Case
from labkit.evaluation.fold import Result, Usage
from labkit.evaluation.harness import CaseResult, converse
from labkit.evaluation.scoring import Check, as_far_as_shown, state_check
from labkit.evaluation.transports import Transport
from labkit.probe import addresses
from labkit.probe.access import Access
from labkit.probe.card import Card
from labkit.probe.discovery import find_card
from labkit.probe.interfaces import InterfaceClient, ProbeReply, choose_interfaces
from labkit.probe.messages import cancel_unfinished
from labkit.probe.results import StopProbe
from labkit.probe.target import ProbeTarget, cause
from labkit.wire import a2a
from stack.support.json_input import Json, dig, levels

# A connection has a budget of requests and time, so each case opens its own.
Connect = Callable[[], AbstractContextManager[ProbeTarget]]
BINDINGS = {"a2a": "JSONRPC", "rest": "HTTP+JSON"}
FIRST_POLL_S, POLL_GROWTH = 0.1, 1.3
MAX_DEPTH = 100
# What reading JSON of the wrong shape raises.
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


def read_card(target: ProbeTarget) -> Card:
    try:
        return find_card(target)
    except StopProbe as stop:
        kind, seen = stop.findings[0].kind, (target.quote(each.evidence, 300) for each in stop.findings)
        raise LabError("\n".join([f"{kind.title}.", *seen, kind.fix])) from None


@dataclass(frozen=True)
class RemoteAgent:
    connect: Connect
    card: Card
    interface: InterfaceClient

    @classmethod
    def find(cls, connect: Connect, transport: Transport | None = None) -> "RemoteAgent":
        with connect() as target:
            card = read_card(target)
            try:
                return cls(connect, card, _choose(target, card, transport))
            except StopProbe as stop:
                raise LabError(target.quote(stop.findings[0].evidence, 300)) from None

    @property
    def url(self) -> str:
        return self.interface.target.quote(self.interface.url, 2000)

    def __str__(self) -> str:
        interface, quote = self.interface, self.interface.target.quote
        how = f"{interface.binding} {interface.version}{', streamed' if self.card.streams else ''}"
        moved = " Its card names another address, which is not called." if interface.guessed else ""
        return f"{quote(self.card.body.get('name', 'the agent'))} at {self.url}, over {how}.{moved}"

    def evaluate(self, runs: Iterable[tuple[Case, int]]) -> Iterator[CaseResult]:
        """The outcomes in order. One that needs tool calls waits until some reply has shown a call."""
        waiting: list[tuple[Case, CaseResult]] = []
        reports_calls = False
        for case, run in runs:
            outcome = replace(self._run(case), run=run)
            waiting.append((case, outcome))
            reports_calls |= outcome.result.reports_calls
            if reports_calls or not _needs_calls(waiting[0][1]):
                yield from (self._as_shown(*each, reports_calls) for each in waiting)
                waiting = []
        yield from (self._as_shown(*each, reports_calls) for each in waiting)

    def _run(self, case: Case) -> CaseResult:
        with self.connect() as target:
            conversation = _Conversation(replace(self.interface, target=target), self.card.streams)
            try:
                return converse(case, conversation.ask, only_listed_writes=True)
            except _MALFORMED:
                result = Result(error="A reply is not valid A2A: a field is missing or has the wrong type.")
                return CaseResult(case.id, [state_check("state", case.expect.state, result)], result, Usage())
            finally:
                conversation.leave()

    def _as_shown(self, case: Case, outcome: CaseResult, reports_calls: bool) -> CaseResult:
        result = outcome.result
        checks = [as_far_as_shown(check, case, result, reports_calls) for check in outcome.checks]
        asks_in_words = result.state == "input-required" and not (result.error or result.tool_calls)
        if (case.approve or case.deny) and asks_in_words and _needs_calls(outcome) and not reports_calls:
            # The decision could not be sent, so the rest says nothing about the agent.
            got = f"a question in words, which `replies` can answer: {result.status_message}"
            checks = [Check("approval", False, f"a call of {a2a.CONFIRMATION}", got, verified=False)]
        hide = self.interface.target.hide_secrets
        checks = [replace(check, got=hide(check.got)) for check in checks]
        return replace(outcome, checks=checks, result=_each_text(hide, result))


def _needs_calls(outcome: CaseResult) -> bool:
    return any(check.name in ("trajectory", "writes") for check in outcome.checks)


def _choose(target: ProbeTarget, card: Card, transport: Transport | None) -> InterfaceClient:
    """The first on the card that answers a look-up, as section 8.3.2 prefers. The user's own path leads."""
    wanted = [BINDINGS[transport]] if transport else list(BINDINGS.values())
    offered = [each for each in choose_interfaces(target, card)[0] if each.binding in wanted]
    offered.sort(key=lambda each: not addresses.is_under(each.url, target.url))
    if not offered:
        listed = ", ".join(f"{each.binding} {each.version}" for each in card.advertised) or "nothing"
        raise LabError(
            f"This needs {' or '.join(wanted)} in A2A 0.3 or 1.0, and the card offers {target.quote(listed)}."
        )
    replies = []
    for interface in offered:
        replies.append(reply := interface.exchange(interface.look_up()))
        if Access(interface, reply, reply).usable:
            return interface
    first, summary = offered[0], target.quote(replies[0].summary, 300)
    if replies[0].status == 401:
        raise LabError(f"The agent wants a valid credential: {summary}\nPass one with --token or --header.")
    if first.guessed:
        named = target.quote(", ".join(dict.fromkeys(each.address for each in card.advertised)))
        raise LabError(
            f"The card names {named}, and nothing is sent outside {card.base}. The same path here gave "
            f"{summary}\nIf you trust that address, give it as --url."
        )
    return first  # An agent may take messages and still refuse look-ups.


class _Conversation:
    def __init__(self, interface: InterfaceClient, streams: bool) -> None:
        self._interface, self._streams = interface, streams
        self._latest = ProbeReply("")  # The latest task, status or message.

    def ask(self, content: str | Json, **ids: str) -> list[Json]:
        """What arrived until the task ended or paused. If something broke, the last event says so."""
        interface, events = self._interface, []
        self._latest = self._latest if "taskId" in ids else ProbeReply("")
        timeout = interface.target.transport.timeout
        give_up, wait_s = time.monotonic() + timeout, FIRST_POLL_S
        params = interface.message(content, wait=True, **ids)
        request = interface.request("stream" if self._streams else "send", params)
        try:
            while True:
                for event in self._events(request, resumes="taskId" in ids):
                    events.append(event)
                if not events:
                    return [{"error": "The stream closed with no task or message."}]
                if "error" in events[-1] or self._has_answered:
                    return events
                # The agent answered before it had finished, so we ask for the task until it has.
                if not self._latest.task_id or (left := give_up - time.monotonic()) <= 0:
                    return [*events, {"error": f"The task did not finish within {timeout:g} s."}]
                time.sleep(min(wait_s, left))
                wait_s *= POLL_GROWTH
                request = interface.request("get", {"id": self._latest.task_id})
        except httpx.RequestError as error:
            return [*events, {"error": f"The reply broke off: {cause(error)}"}]
        except (ValueError, RecursionError):
            return [*events, {"error": "A reply is not JSON, or is nested too deeply."}]
        except StopProbe as stop:
            return [*events, {"error": stop.findings[0].evidence}]

    def leave(self) -> None:
        with suppress(StopProbe):
            cancel_unfinished(self._interface, self._latest)

    @property
    def _has_answered(self) -> bool:
        return self._latest.kind == "message" or self._latest.state in a2a.RESTING_STATES

    def _events(self, request: httpx.Request, resumes: bool) -> Iterator[Json]:
        interface = self._interface
        with interface.target.open(request) as response:
            if not response.is_success:
                response.read()
                yield {"error": interface.target.describe(response)}
                return
            for number, body in enumerate(a2a.events(response)):
                if any(depth > MAX_DEPTH for depth, _ in enumerate(levels(body))):
                    raise RecursionError
                reply = interface.read(_tidied(body, interface), response.status_code, "")
                if reply.kind in ("", "error"):
                    other = f"This is not A2A {interface.version}: {interface.target.quote(body)}"
                    yield {"error": reply.body if reply.kind else other}
                    return
                yield {"result": reply.body | {"kind": reply.kind}}
                if reply.kind == "artifact-update":
                    continue
                self._latest = reply
                # A stream may begin with the task as it was when it paused, and may stay open after a pause.
                stale = resumes and (number, reply.kind) == (0, "task")
                if (reply.state in a2a.RESTING_STATES and not stale) or (number, reply.kind) == (
                    0,
                    "message",
                ):
                    return


def _tidied(value: Any, interface: InterfaceClient) -> Any:
    """Drops the nulls that some servers write, and gives the parts of 0.3's HTTP+JSON their usual shape."""
    if isinstance(value, list):
        return [_tidied(each, interface) for each in value]
    if not isinstance(value, dict):
        return value
    old_rest = interface.rest and interface.version == "0.3"
    tidy = {}
    for key, each in value.items():
        if key == "data" and each is not None:  # It is the agent's own, and its nulls may mean something.
            tidy[key] = dig(each, "data") if old_rest else each
        elif each is not None:
            tidy["parts" if old_rest and key == "content" else key] = _tidied(each, interface)
    return tidy


def _each_text(change: Callable[[str], str], value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _each_text(change, getattr(value, f.name)) for f in fields(value)})
    if isinstance(value, dict):
        return {change(key): _each_text(change, each) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_text(change, each) for each in value]
    return change(value) if isinstance(value, str) else value
