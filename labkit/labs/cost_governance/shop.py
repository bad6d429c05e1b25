"""The shop's model gateway: one route that verifies its callers, to which prices and policies are added."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import httpx
import yaml

from labkit.course import Trial
from labkit.course.routes import document_of
from labkit.wire import chat
from stack.launcher import AUDIENCE, ISSUER, ConfigError, Stack

SERVICES = ("gateway", "model")
COST = "agw.ai.usage.cost.total"
INPUT, OUTPUT = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"
MOST_NAMES = 60


def config(pricing: str = "", policies: str = "", model: str = "localhost:11434") -> str:
    """`pricing` is YAML for the top of the config, and `policies` is YAML for the route's policies."""
    jwt_auth = {"mode": "strict", "issuer": ISSUER, "audiences": [AUDIENCE], "jwks": {"file": "$LAB_JWKS"}}
    route = {
        "policies": {"jwtAuth": jwt_auth} | document_of(policies),
        "backends": [{"ai": {"name": "models", "hostOverride": model, "provider": {"openAI": {}}}}],
    }
    document = document_of(pricing) | {"gateways": {"default": {"port": 4000}}, "routes": [route]}
    return yaml.safe_dump(document, sort_keys=False)


def expect_only(trial: Trial, part: str, *keys: str) -> None:
    trial.probe("only-its-own-keys")
    found = document_of(part)
    ok = isinstance(found, dict) and found.keys() <= set(keys)
    got = ", ".join(map(str, found)) if isinstance(found, dict) else repr(found)
    trial.expect(ok, "Reading the keys at the top of your YAML", got, f"Only {' and '.join(keys)}")


def names_in(part: str) -> list[str]:
    """Every word of an answer, since any could name a model, a team or a header. Models are keys."""
    words = re.findall(r"[A-Za-z][A-Za-z0-9_.-]*", str(document_of(part)))
    return list(dict.fromkeys(words))[:MOST_NAMES]


def headers_claiming(team: str, part: str) -> dict[str, str]:
    """`x-team`, and any other header that the answer may read, all set to this team."""
    needed = ("authorization", "connection", "content-", "expect", "host", "transfer-", "upgrade")
    names = {"x-team", *(name.lower() for name in names_in(part))}
    return {name: team for name in sorted(names) if not name.startswith(needed)}


@dataclass(frozen=True)
class Callers:
    """Each call comes from a new subject, so only the token's `team` connects two calls."""

    trial: Trial
    stack: Stack
    http: httpx.Client

    @classmethod
    def start(cls, trial: Trial, **parts: str) -> Self:
        """Starts the shop's gateway, with these parts in its config."""
        try:
            return cls(trial, *trial.start(SERVICES, config=config(**parts), frozen_clock=True))
        except ConfigError as error:  # Its line is one of the whole config, which the learner did not write.
            raise ConfigError(re.sub(r"config, line \d+: ", "", str(error))) from None

    def call(
        self,
        team: str | None,
        model: str = "small-1",
        padding: int = 0,
        headers: Mapping[str, str] = {},
        **fields: Any,
    ) -> httpx.Response:
        """`padding` adds that many tokens to the prompt."""
        claims: dict[str, Any] = {"team": team} if team else {}
        token = self.stack.token(self.trial.word(), **claims)
        body = chat.request(f"Repeat after me: {self.trial.word()}", model, **fields)
        body["messages"].insert(0, {"role": "system", "content": "." * 4 * padding})
        url = self.stack.urls["gateway_llm"] + chat.PATH
        return self.http.post(url, json=body, headers={"authorization": f"Bearer {token}", **headers})
