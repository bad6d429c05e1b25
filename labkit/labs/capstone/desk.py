"""A running deployment, and the ways in which its callers use it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import httpx

from labkit.course import Trial
from labkit.labs.capstone.named import Named
from labkit.labs.capstone.team import Team
from labkit.wire import a2a
from stack.launcher import AGENT_SUBJECT, Stack

RPC_PATH, REST_PATH = "/a2a/v1/invoke", "/a2a/v1/rest"
CHAT_PATH = "/v1/chat/completions"
QUESTION = "What is the status of inventory?"
Headers = Mapping[str, str]


class Seen(NamedTuple):
    probe: str
    ok: bool
    tried: str
    got: str
    wanted: str


def first_failure(attempts: Iterable[Seen]) -> Seen:
    """One row for many attempts of one kind. If none fails, the first stands for them all."""
    first, *others = attempts
    return next((seen for seen in (first, *others) if not seen.ok), first)


class Desk:
    """`trial` only supplies fresh names. The stack must already have the deployment's config."""

    def __init__(self, stack: Stack, http: httpx.Client, learner: str, trial: Trial | None = None) -> None:
        self.stack, self.http, self.trial = stack, http, trial or Trial()
        self.team = Team.of(learner)
        self.named = Named.of(learner, stack.config)
        # This is shaped as a real team's name is, and is never one.
        self.other_team = f"magpie-{self.trial.random.randrange(10**7):07}"

    @property
    def front(self) -> str:
        return self.stack.urls["gateway_a2a"]

    @property
    def key(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.stack.credentials.api_key}"}

    @property
    def agent_token(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.stack.token(AGENT_SUBJECT)}"}

    def bearer(self, subject: str | None = None, **claims: Any) -> dict[str, str]:
        """The on-call engineer's token, unless told otherwise."""
        token = self.stack.token(subject or self.team.oncall, **{"aud": self.team.audience, **claims})
        return {"Authorization": f"Bearer {token}"}

    def post(self, body: a2a.Json, headers: Headers) -> httpx.Response:
        return self.http.post(self.front + RPC_PATH, json=body, headers={"A2A-Version": "1.0", **headers})

    def ask(self, text: str) -> httpx.Response:
        return self.post(a2a.send(text, "1.0"), self.bearer())

    def chat(self, text: str, headers: Headers, path: str = CHAT_PATH, **fields: Any) -> httpx.Response:
        body = {"model": "lab-model", "messages": [{"role": "user", "content": text}], **fields}
        return self.http.post(self.stack.urls["gateway_llm"] + path, json=body, headers=headers)

    def marked(self, text: str) -> tuple[str, str]:
        """`text` with a ticket number, by which the model's calls for it can be scripted and counted."""
        ticket = f"ticket {self.trial.word()}"
        return f"{text} ({ticket})", ticket

    def model_calls(self, ticket: str) -> list[a2a.Json]:
        return [call for call in self.stack.call("model", "calls") if ticket in json.dumps(call["messages"])]


def refused(response: httpx.Response) -> bool:
    """A path that has no route is closed too."""
    return response.status_code in (401, 403) or response.text == "route not found"


def task_in(response: httpx.Response) -> a2a.Json | None:
    with suppress(ValueError, TypeError, AttributeError):
        found = a2a.task(response)
        return found if "status" in found else None
    return None


def state_in(response: httpx.Response) -> str | None:
    return a2a.state(task) if (task := task_in(response)) else None


def told(response: httpx.Response) -> str:
    """A reply in a few words."""
    if task := task_in(response):
        return f"Task {a2a.state(task)}. {a2a.status_text(task) or a2a.answer(task)}"[:200]
    with suppress(ValueError, LookupError, TypeError):
        return f"HTTP {response.status_code}, error: {response.json()['error']['message']}"[:200]
    return f"HTTP {response.status_code} {'' if response.is_success else response.text}"[:200].strip()
