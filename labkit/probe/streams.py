"""Whether a stream's events arrive as they happen, and whether it ends as it should."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import httpx

from labkit.probe.interfaces import Interface, Reply
from labkit.probe.messages import tidy_up
from labkit.probe.outcomes import Finding, Outcome, Outcomes, Passed, Skipped
from labkit.probe.target import cause
from labkit.wire import a2a

CLOSE_WITHIN_S = 5
MAX_EVENTS = 20_000
MEASURABLE_S = 0.25  # Events closer together than this may share a packet with no buffer to blame.
SILENCE_S = 1
TOGETHER = 0.1  # Arriving within this share of the time taken is arriving at once.
CHECK = "Streams arrive as they happen"


@dataclass
class Recording:
    events: list[tuple[float, Reply]] = field(default_factory=list)  # Seconds after the request.
    problem: str | None = None
    length: str | None = None  # The Content-Length header.

    @property
    def outcome(self) -> Reply | None:
        """The latest event that says where the task stands."""
        return next((event for _, event in reversed(self.events) if event.kind != "artifact-update"), None)


def check_stream(interface: Interface, text: str) -> Outcomes:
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


def record(interface: Interface, text: str) -> Recording:
    recording = Recording()
    try:
        with interface.target.open(interface.request("stream", interface.message(text))) as response:
            recording.length = response.headers.get("content-length")
            recording.problem = _follow(interface, response, recording)
    except httpx.RequestError as error:
        ended = _has_ended(recording.outcome) and isinstance(error, httpx.TimeoutException)
        recording.problem = (
            "It stayed open after the task had ended."
            if ended
            else f"After {len(recording.events)} events: {cause(error)}"
        )
    except (ValueError, RecursionError):
        recording.problem = f"Event {len(recording.events) + 1} is not JSON."
    if recording.outcome:
        tidy_up(interface, recording.outcome)
    return recording


def _follow(interface: Interface, response: httpx.Response, recording: Recording) -> str | None:
    if not response.headers.get("content-type", "").startswith("text/event-stream"):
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
            deadline.within(CLOSE_WITHIN_S)
        elif event.state in a2a.RESTING_STATES:  # The stream of a paused task may stay open.
            return None
    if _has_ended(recording.outcome):
        return None
    return (
        f"It closed with the task still {recording.outcome.state}."
        if recording.outcome
        else "It closed with no task or message."
    )


def _has_ended(event: Reply | None) -> bool:
    return event is not None and (event.kind == "message" or event.state in a2a.FINAL_STATES)


def judge_pace(name: str, recording: Recording) -> Outcome:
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


def _timestamp(event: Reply) -> float | None:
    with suppress(LookupError, TypeError, ValueError, OverflowError, OSError):
        return datetime.fromisoformat(event.body["status"]["timestamp"]).timestamp()
    return None
