"""A learner's agent as the checks call it: in A2A 1.0, with a checker that they control behind it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import httpx

from labkit.course import Serve, Trial
from labkit.labs.first_agent.checker import Checker
from labkit.wire import a2a
from labkit.wire.a2a import Json
from labkit.wire.client import AgentClient
from labkit.wire.replies import state_in, summary, task_in

INTERNAL_ERROR = -32603  # The SDK answers with this code when an executor raises.
OLD_STATUS = "out-of-date"


class Caller:
    def __init__(self, serve: Serve, trial: Trial) -> None:
        self.trial = trial
        self.checker = trial.cleanup.enter_context(closing(Checker()))
        self.agent = AgentClient(trial.client(), serve(self.checker.url).url, a2a.VERSION_1_0)

    def new_services(self, count: int) -> list[str]:
        """Names and statuses that only this checker knows."""
        health = {self.trial.word(): self.trial.word() for _ in range(count)}
        self.checker.health |= health
        return list(health)

    def line_for(self, service: str) -> str:
        return f"{service}: {self.checker.health[service]}"

    def card(self) -> Json:
        reply = self.agent.http.get(self.agent.url + a2a.CARD_PATH)
        try:
            card = reply.json()
        except ValueError:
            card = None
        found = reply.is_success and isinstance(card, dict)
        self.trial.expect(found, f"GET {a2a.CARD_PATH}", reply, "An agent card")
        return dict(card)

    def expect_state(self, body: Json, tried: str, state: str, advice: str = "") -> Json:
        """Returns the task in the reply."""
        reply = self.agent.post(body)
        if summary(reply).startswith(f"error {INTERNAL_ERROR}"):
            advice = "To see the line that raised, serve your agent and send it such a request."
        wanted = f"A task that is {state}. {advice}".strip()
        self.trial.expect(state_in(reply) == state, tried, summary(reply), wanted)
        return task_in(reply) or {}

    def expect_rejection(self, text: str) -> Json:
        tried = f"The message {text!r}, for which the checker answers 404"
        return self.expect_state(a2a.send(text, "1.0"), tried, "rejected", "Use `task.reject`, then return.")

    def open_stream(self, services: list[str], context_id: str | None = None) -> "Stream":
        """Only the sweep knows these services' true statuses."""
        self.checker.old |= dict.fromkeys(services, OLD_STATUS)
        conversation = context_id or self.trial.word()
        opening = self.agent.stream(a2a.stream(" ".join(services), "1.0", contextId=conversation))
        return Stream(self.trial, services, self.trial.cleanup.enter_context(opening))


@dataclass
class Stream:
    """The stream of one task. It is read only as far as a check asks."""

    trial: Trial
    services: list[str]
    response: httpx.Response
    seen: list[tuple[str, Json]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._events = map(a2a.unwrap, a2a.events(self.response))

    @property
    def task_id(self) -> str:
        return next((body.get("id", "") for kind, body in self.seen if kind == "task"), "")

    @property
    def chunks(self) -> list[Json]:
        return [body for kind, body in self.seen if kind == "artifact-update"]

    def read_until(self, found: Callable[[str, Json], object], tried: str, wanted: str) -> Json:
        """The next event for which `found` holds. The step fails if none comes."""
        event, ending, doubt = None, "Then the stream ended.", ""
        try:
            for kind, body in self._events:
                self.seen.append((kind, body))
                if found(kind, body):
                    event = body
                    break
        except httpx.ReadTimeout:
            ending = f"Then nothing came for {self.trial.timeout_s:g} s."
            doubt = "A stream of the learner's agent timed out."
        except (ValueError, TypeError, AttributeError):
            ending = f"Then came something that is not A2A, with HTTP {self.response.status_code}."
        got = str(self) if event else f"{self} {ending}"
        self.trial.expect(event, tried, got, wanted, doubt)
        return event or {}

    def read_to_state(self, state: str, tried: str, advice: str) -> None:
        wanted = f"An event with the state {state}. {advice}"
        self.read_until(lambda _, body: state_of(body) == state, tried, wanted)

    def __str__(self) -> str:
        return f"Events: {', '.join(_in_brief(*event) for event in self.seen) or 'none'}."


def state_of(event: Json) -> str:
    return a2a.state(event) if "state" in event.get("status", {}) else ""


def _in_brief(kind: str, body: Json) -> str:
    if kind == "error":
        return f"error ({body.get('message')})"
    if kind == "artifact-update":
        return f"chunk {a2a.text_of(body.get('artifact', {}))!r}"
    said = a2a.status_text(body) if "status" in body else ""
    return (state_of(body) or kind) + (f" {said!r}" if said else "")
