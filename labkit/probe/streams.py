"""Whether a stream's events arrive as they happen, and whether it ends as it should."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import httpx

from labkit.probe.interfaces import InterfaceClient, ProbeReply
from labkit.probe.messages import cancel_unfinished
from labkit.probe.results import CheckResult, CheckResults, Finding, Passed, Skipped
from labkit.probe.target import cause
from labkit.wire import a2a

CLOSE_WITHIN_S = 5
MAX_EVENTS = 20_000
MEASURABLE_S = 0.25  # Events closer together than this may share a packet even with no buffering.
SILENCE_S = 1
TOGETHER = 0.1  # Events that arrive within this fraction of the task's duration count as simultaneous.
CHECK = "Streams arrive as they happen"


@dataclass
class Recording:
    events: list[tuple[float, ProbeReply]] = field(default_factory=list)  # With arrival times, in seconds.
    problem: str | None = None
    length: str | None = None  # The Content-Length header.

    @property
    def last_status(self) -> ProbeReply | None:
        """The latest event that is not an artifact update."""
        return next((event for _, event in reversed(self.events) if event.kind != "artifact-update"), None)

    @property
    def has_ended(self) -> bool:
        last = self.last_status
        return last is not None and (last.kind == "message" or last.state in a2a.FINAL_STATES)


def check_stream(interface: InterfaceClient, text: str) -> CheckResults:
    recording = record(interface, text)
    if recording.problem:
        yield Finding("stream-broken", f"{interface}: {recording.problem}")
        return
    yield Passed("Streams end properly", f"{interface} sent {len(recording.events)} events.")
    pace = judge_pace(str(interface), recording)
    if isinstance(pace, Finding) and recording.length is None:
        # One stall of this machine or the network looks the same, so it has to happen twice.
        again = record(interface, text)
        pace = pace if again.problem else judge_pace(str(interface), again)
    yield pace


def record(interface: InterfaceClient, text: str) -> Recording:
    recording = Recording()
    try:
        with interface.target.open(interface.request("stream", interface.message(text))) as response:
            recording.length = response.headers.get("content-length")
            recording.problem = _read_events(interface, response, recording)
    except httpx.RequestError as error:
        if recording.has_ended and isinstance(error, httpx.TimeoutException):
            recording.problem = "It stayed open after the task had ended."
        else:
            recording.problem = f"After {len(recording.events)} events: {cause(error)}"
    except (ValueError, RecursionError):
        recording.problem = f"Event {len(recording.events) + 1} is not JSON."
    if recording.last_status:
        cancel_unfinished(interface, recording.last_status)
    return recording


def _read_events(interface: InterfaceClient, response: httpx.Response, recording: Recording) -> str | None:
    if not a2a.is_stream(response):
        response.read()
        return f"The card promises streaming, but the reply was {interface.target.describe(response)}"
    deadline = response.extensions["deadline"]
    for number, body in enumerate(a2a.events(response), 1):
        event = interface.read(body, response.status_code, "")
        if event.kind in ("", "error"):
            return f"Event {number} is not a result in this version: {interface.target.quote(body)}"
        if number > MAX_EVENTS:
            return f"It sent over {MAX_EVENTS:,} events."
        recording.events.append((deadline.latest_arrival, event))
        if event.state in a2a.FINAL_STATES or (event.kind, number) == ("message", 1):
            deadline.shorten_to(CLOSE_WITHIN_S)
        elif event.state in a2a.RESTING_STATES:  # The stream of a paused task may stay open.
            return None
    if recording.last_status is None:
        return "It closed with no task or message."
    return None if recording.has_ended else f"It closed with the task still {recording.last_status.state}."


def judge_pace(name: str, recording: Recording) -> CheckResult:
    """The agent's own timestamps say how far apart the events were, whatever the offset of its clock."""
    events = recording.events
    if len(events) < 2:
        return Skipped(CHECK, f"{name} sent a single event.")
    if recording.length:
        return Finding(
            "stream-buffered",
            f"{name}: Content-Length is {recording.length}, so the stream was collected before it was sent.",
        )
    first, spread = events[0][0], events[-1][0] - events[0][0]
    stamps = [stamp for _, event in events if (stamp := _timestamp(event)) is not None]
    took = stamps[-1] - stamps[0] if len(stamps) > 1 else None
    arrived = f"{len(events)} events arrived within {spread:.2f} s, the first after {first:.2f} s"
    # Timestamps in whole seconds can exaggerate, so the wait that we measured has to agree.
    if took is not None and min(took, first) >= MEASURABLE_S and spread < min(took, first) * TOGETHER:
        return Finding(
            "stream-buffered", f"{name}: {arrived}, but the agent stamped them {took:.2f} s apart."
        )
    if took is None and first >= SILENCE_S and spread < first * TOGETHER / 10:
        return Finding("stream-maybe-buffered", f"{name}: {arrived}.")
    if spread >= MEASURABLE_S:
        return Passed(CHECK, f"{name} spread its events over {spread:.2f} s.")
    return Skipped(CHECK, f"{name} finished too quickly to tell. Pass a --message that takes longer.")


def _timestamp(event: ProbeReply) -> float | None:
    with suppress(LookupError, TypeError, ValueError, OverflowError, OSError):
        return datetime.fromisoformat(event.body["status"]["timestamp"]).timestamp()
    return None
