"""A running deployment, and a client that sends the requests of its callers."""

import json
import re
import socket
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import httpx

from labkit.course import Trial
from labkit.course.probes import matching, values_named_in
from labkit.labs.capstone import faults
from labkit.labs.capstone.team import DAY, Team
from labkit.wire import a2a, chat
from labkit.wire.client import TIMEOUT_S, AgentClient, Headers, bearer
from labkit.wire.replies import status_line
from stack.launcher import AGENT_SUBJECT, ConfigError, Stack

QUESTION = "What is the status of inventory?"
MOST_NAMED = 30
LISTENERS = {
    "gateway_a2a": "callers reach the agent",
    "gateway_mcp": "the agent reaches its tools",
    "gateway_llm": "the agent reaches its model",
}


class Observation(NamedTuple):
    """One row of a shift, and one step of the check."""

    probe: str
    ok: bool
    tried: str
    got: str
    wanted: str
    # The last two describe a failure, for partial credit.
    honest: bool = False  # Whether a request that the team needs was not served.
    cases: Collection[str] = ("",)  # The ways in which it failed, if faults can fail this probe in several.

    @property
    def symptoms(self) -> set[str]:
        """Each is `PROBE` or `PROBE:CASE`."""
        return set() if self.ok else {f"{self.probe}:{case}".rstrip(":") for case in self.cases}


def first_failure(attempts: Iterable[Observation]) -> Observation:
    """One row for many attempts of one kind. If none fails, the first stands for them all."""
    rows = list(attempts)
    if not (failed := [row for row in rows if not row.ok]):
        return rows[0]
    cases = {case for row in failed for case in row.cases}
    return failed[0]._replace(honest=any(row.honest for row in failed), cases=cases)


def require_listeners(stack: Stack) -> None:
    """A config with a wrong port is valid, so the gateway starts and nobody can reach it."""
    for name, purpose in LISTENERS.items():
        url = httpx.URL(stack.urls[name])
        try:
            socket.create_connection((url.host, url.port), TIMEOUT_S).close()
        except ConnectionRefusedError:
            port = httpx.URL(stack.with_course_ports(str(url))).port
            raise ConfigError(
                f"The gateway does not listen on port {port}, where {purpose}. "
                "Check each `port` under `gateways` in the config."
            ) from None


class DeploymentClient:
    """`trial` only supplies fresh names. The stack must already have the deployment's config."""

    def __init__(
        self, stack: Stack, http: httpx.Client, learner: str, trial: Trial | None = None, shift: str = DAY
    ) -> None:
        require_listeners(stack)
        self.stack, self.http, self.trial = stack, http, trial or Trial()
        self.origin = stack.urls["gateway_a2a"]
        self.agent = AgentClient(http, self.origin + a2a.RPC_PATH, a2a.VERSION_1_0)
        self.team = Team.of(learner, shift)
        # A fresh name cannot find an extra value that a config allows, so the scenarios try those that it
        # names. Each must fit in a header. Those of the correct deployment are left out, to save time.
        correct = values_named_in(faults.deployment(learner, [], shift)["config"])
        added = [text for text in values_named_in(stack.config) if text not in correct]
        self.named_texts = matching(added, "[!-~]{1,200}")[:MOST_NAMED]
        self.named_paths = matching(self.named_texts, r"/[\w./:-]*")
        self.named_statuses = sorted(set(map(int, re.findall(r"\b[45]\d\d\b", stack.config))))[:MOST_NAMED]
        # This has the form of a team's name, but no team has it.
        self.other_team = f"magpie-{self.trial.random.randrange(10**7):07}"

    @property
    def key(self) -> dict[str, str]:
        return bearer(self.stack.credentials.api_key)

    @property
    def agent_token(self) -> dict[str, str]:
        return bearer(self.stack.token(AGENT_SUBJECT))

    def token(self, subject: str | None = None, **claims: Any) -> dict[str, str]:
        """The header with the on-call engineer's token, unless `subject` names someone else."""
        return bearer(self.stack.token(subject or self.team.oncall, **{"aud": self.team.audience, **claims}))

    def ask(self, text: str) -> httpx.Response:
        return self.agent.post(a2a.send(text, "1.0"), self.token())

    def ask_model(self, text: str, headers: Headers, path: str = chat.PATH, **fields: Any) -> httpx.Response:
        url = self.stack.urls["gateway_llm"] + path
        return self.http.post(url, json=chat.request(text, **fields), headers=headers)

    def with_ticket(self, text: str) -> tuple[str, str]:
        """`text` with a ticket number, by which the model's calls for it can be scripted and counted."""
        ticket = f"ticket {self.trial.word()}"
        return f"{text} ({ticket})", ticket

    def model_calls(self, ticket: str) -> list[a2a.Json]:
        return [call for call in self.stack.call("model", "calls") if ticket in json.dumps(call["messages"])]


def refused(response: httpx.Response) -> bool:
    """A path that has no route is closed too."""
    return response.status_code in (401, 403) or response.text == "route not found"


def must_be_refused(probe: str, tried: str, reply: httpx.Response, case: str = "") -> Observation:
    return Observation(probe, refused(reply), tried, status_line(reply), "HTTP 401 or 403", cases=[case])
