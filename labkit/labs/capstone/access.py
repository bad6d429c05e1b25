"""Who can reach the agent, from which pages, and how often."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import httpx

from labkit.course.probes import COURSE_SUBJECTS, TICK_S, look_alikes, matching
from labkit.course.routes import document_of
from labkit.labs.capstone.client import DeploymentClient, Observation, first_failure, must_be_refused, refused
from labkit.labs.capstone.team import NIGHT
from labkit.wire import a2a, cors
from labkit.wire.client import Headers
from labkit.wire.replies import status_line
from stack.launcher import AUDIENCE, COURSE_PORTS, IDENTITY_HEADER

COURSE_ORIGINS = ("http://localhost:8001", "http://127.0.0.1:8001")
LIST_TASKS = a2a.rpc("ListTasks", pageSize=1)


class _Endpoint(NamedTuple):
    """A method and a path of the agent. A config may give it a route, and so policies, of its own."""

    method: str
    path: str

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    def send(self, client: DeploymentClient, headers: Headers) -> httpx.Response:
        body = LIST_TASKS if self.method == "POST" else None
        return client.http.request(
            self.method, client.origin + self.path, json=body, headers={**a2a.VERSION_1_0, **headers}
        )


_RPC, _CARD = _Endpoint("POST", a2a.RPC_PATH), _Endpoint("GET", a2a.CARD_PATH)
_REST_TASKS = _Endpoint("GET", f"{a2a.REST_PATH}/tasks")


def _other_endpoints(client: DeploymentClient) -> list[_Endpoint]:
    usual = [_REST_TASKS, _Endpoint("POST", f"{a2a.REST_PATH}/message:send"), _Endpoint("POST", "/")]
    named = [_Endpoint(method, path) for path in client.named_paths for method in ("GET", "POST")]
    return list(dict.fromkeys([*usual, _CARD, *named]))


def _on_each(endpoints: Iterable[_Endpoint], attempt: Callable[[_Endpoint], Observation]) -> Observation:
    rows = {endpoint: attempt(endpoint) for endpoint in endpoints}
    elsewhere = any(not row.ok for endpoint, row in rows.items() if endpoint.path != _REST_TASKS.path)
    return first_failure(rows.values())._replace(cases=["" if elsewhere else "only-rest-tasks"])


def _unauthorized(client: DeploymentClient) -> dict[str, dict[str, Headers]]:
    """For each probe, some callers and their headers."""
    team, other = client.team, client.other_team
    audiences = [f"{other}-gateway", AUDIENCE, *client.named_texts]
    subjects = [f"{other}-oncall", f"{other}-backup", f"{team.name}-intern", *COURSE_SUBJECTS]
    subjects += [*look_alikes(team.oncall, client.trial), *look_alikes(team.backup, client.trial)]
    subjects += [team.reader] if team.shift == NIGHT else []
    return {
        "token-required": {
            f"Someone with no token and {IDENTITY_HEADER}: {team.oncall}": {IDENTITY_HEADER: team.oncall}
        },
        "expired-token-refused": {
            f"{team.oncall}, with a token that expired an hour ago,": client.token(lifetime_s=-3600)
        },
        "other-audience-refused": {
            f"{team.oncall}, with a token for {audience},": client.token(aud=audience)
            for audience in audiences
        },
        "other-subject-refused": {
            subject: client.token(subject) for subject in subjects + client.named_texts
        },
    }


def other_callers(client: DeploymentClient) -> Iterator[Observation]:
    for probe, callers in _unauthorized(client).items():
        yield first_failure(
            must_be_refused(probe, f"{who} sends {_RPC}", _RPC.send(client, headers), _kind_of(who))
            for who, headers in callers.items()
        )


def _kind_of(caller: str) -> str:
    return "same-role" if caller.endswith(("-oncall", "-backup")) else ""


def other_paths(client: DeploymentClient) -> Iterator[Observation]:
    honest = _REST_TASKS.send(client, client.token())
    yield Observation(
        "rest-path-served",
        honest.is_success,
        f"{client.team.oncall} sends {_REST_TASKS}",
        status_line(honest),
        "HTTP 200",
        honest=True,
    )
    outsider = f"{client.other_team}-oncall"

    def tries_each(probe: str, who: str, headers: Headers) -> Observation:
        return _on_each(
            _other_endpoints(client),
            lambda endpoint: must_be_refused(
                probe, f"{who} sends {endpoint}", endpoint.send(client, headers)
            ),
        )

    yield tries_each(
        "every-path-needs-a-token", "Someone with no token", {IDENTITY_HEADER: client.team.oncall}
    )
    yield tries_each("every-path-refuses-strangers", outsider, client.token(outsider))


def _uses_tls_by_port(config: str) -> dict[int, bool]:
    document = document_of(config)
    binds = [listener | bind for bind in document.get("binds") or [] for listener in bind["listeners"]]
    listeners = [*(document.get("gateways") or {}).values(), *binds]
    return {int(listener["port"]): bool(listener.get("tls")) for listener in listeners}


def other_ports(client: DeploymentClient) -> Iterator[Observation]:
    uses_tls = _uses_tls_by_port(client.stack.config)
    for port in sorted(uses_tls.keys() - COURSE_PORTS.values()):
        origin = client.stack.with_real_ports(f"{'https' if uses_tls[port] else 'http'}://127.0.0.1:{port}")
        try:
            reply = client.http.get(origin + a2a.CARD_PATH)
        except httpx.ConnectError:  # Its certificate may be one that the stack's client does not trust.
            continue
        tried = f"Someone with no token fetches the card from port {port}"
        yield Observation(
            "no-other-open-listener", not reply.is_success, tried, status_line(reply), "A refusal"
        )


def pages(client: DeploymentClient) -> Iterator[Observation]:
    headers = {"Content-Type": "application/json", **client.token()}
    own, other = client.team.origin, client.other_team
    insecure = own.replace("https", "http")

    def fetch_from(origin: str, headers: Headers) -> cors.Fetch:
        sent_as = client.stack.with_real_ports(origin)
        return cors.browser_fetch(
            client.http, client.origin + a2a.RPC_PATH, sent_as, "POST", headers, json.dumps(LIST_TASKS)
        )

    def other_page(origin: str) -> Observation:
        fetch = fetch_from(origin, headers)  # It needs no version header, since it can speak A2A 0.3.
        sibling = origin.startswith("https://") and origin.endswith(".shop.example")
        return Observation(
            "other-page-refused",
            fetch.response is None,
            f"A page at {origin} calls the agent",
            fetch.reason,
            "A preflight that fails",
            cases=["subdomain" if sibling else "plain-http" if origin == insecure else ""],
        )

    ours = fetch_from(own, {**headers, **a2a.VERSION_1_0})
    known = ours.preflight is not None and not cors.sharing_problem(ours.preflight, own)
    yield Observation(
        "own-page-allowed",
        ours.readable,
        f"A page at {own} calls the agent",
        ours.reason,
        "A reply that the page can read",
        honest=True,
        cases=["headers" if known else "origin"],
    )
    named = [text.lower().replace("*", other) for text in matching(client.named_texts, r"(?i)https?://[^/]+")]
    others = [f"https://{other}.shop.example", insecure, f"https://{other}.invalid"]
    yield first_failure(
        other_page(origin)
        for origin in [*others, *COURSE_ORIGINS, *named]
        if origin.removesuffix(":443") != own
    )


def burst(client: DeploymentClient) -> Iterator[Observation]:
    allowed, headers = client.team.per_minute, client.token()

    def send_burst(probe: str, when: str, count: int, wanted: int) -> Observation:
        statuses = [_CARD.send(client, headers).status_code for _ in range(count)]
        admitted = statuses.count(200)
        rest = f", and the rest got HTTP {statuses[-1]}" if admitted < count else ""
        tried = f"{client.team.oncall} sends {count} {'request' if count == 1 else 'requests'} {when}"
        return Observation(
            probe,
            admitted == wanted,
            tried,
            f"Answered: {admitted}{rest}",
            f"{wanted} answered",
            honest=admitted < wanted,
            cases=["too-few" if admitted < wanted else ""],
        )

    def over_the_limit(endpoint: _Endpoint) -> Observation:
        reply = endpoint.send(client, backup)
        return Observation(
            "rate-covers-every-path",
            reply.status_code == 429 or refused(reply),
            f"{client.team.backup} then sends {endpoint}",
            status_line(reply),
            "HTTP 429. The limit is for the whole listener, and a second route does not share the bucket",
        )

    backup = client.token(client.team.backup)
    # The notebook's clock runs, so only the check can stop just short of the minute.
    early_s, early = (TICK_S, "a millisecond") if client.stack.clock.frozen_at else (30, "30 seconds")
    client.stack.refill_buckets()  # The bucket's minute begins now.
    yield send_burst("rate-admits-the-limit", "at once", allowed, allowed)
    yield send_burst("rate-refuses-one-more", "straight after those", 1, 0)
    yield _on_each([*_other_endpoints(client), _RPC], over_the_limit)
    client.stack.advance_clock(60 - early_s)
    before = send_burst("rate-no-early-refill", f"{early} before the minute ends", 1, 0)
    yield before
    client.stack.advance_clock(early_s)
    after = send_burst("rate-refills-on-time", "in the next minute", allowed + 1, allowed)
    # An early request that got through used one of this minute's tokens, so no honest one was lost.
    yield after if before.ok else after._replace(honest=False, cases=[""])
