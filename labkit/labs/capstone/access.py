"""Who can reach the agent, from which pages, and how often."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import httpx

from labkit.course.probes import TICK_S, look_alikes
from labkit.course.routes import document_of
from labkit.labs.capstone.desk import REST_PATH, RPC_PATH, Desk, Headers, Seen, first_failure, refused, told
from labkit.wire import a2a, cors
from stack.launcher import AGENT_SUBJECT, AUDIENCE, COURSE_PORTS, IDENTITY_HEADER

COURSE_SUBJECTS = ("ops-admin", "ops-viewer", "ops-intern", AGENT_SUBJECT)
COURSE_ORIGINS = ("http://localhost:8001", "http://127.0.0.1:8001")
LIST_TASKS = a2a.rpc("ListTasks", pageSize=1)


class _Way(NamedTuple):
    """One way in to the agent. A config may give it a route, and so policies, of its own."""

    method: str
    path: str

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    def send(self, desk: Desk, headers: Headers) -> httpx.Response:
        body = LIST_TASKS if self.method == "POST" else None
        return desk.http.request(
            self.method, desk.front + self.path, json=body, headers={"A2A-Version": "1.0", **headers}
        )


_REST_TASKS = _Way("GET", f"{REST_PATH}/tasks")


def _other_ways(desk: Desk) -> list[_Way]:
    usual = [_REST_TASKS, _Way("POST", f"{REST_PATH}/message:send"), _Way("POST", "/")]
    named = [_Way(method, path) for path in desk.named.paths for method in ("GET", "POST")]
    return list(dict.fromkeys([*usual, _Way("GET", a2a.CARD_PATH), *named]))


def _unwelcome(desk: Desk) -> dict[str, dict[str, Headers]]:
    """For each probe, some callers and their headers."""
    team, other = desk.team, desk.other_team
    audiences = [f"{other}-gateway", AUDIENCE, *desk.named.texts]
    subjects = [f"{other}-oncall", f"{other}-backup", f"{team.name}-intern", *COURSE_SUBJECTS]
    subjects += [*look_alikes(team.oncall, desk.trial), *look_alikes(team.backup, desk.trial)]
    return {
        "token-required": {
            f"Someone with no token and {IDENTITY_HEADER}: {team.oncall}": {IDENTITY_HEADER: team.oncall}
        },
        "expired-token-refused": {
            f"{team.oncall}, with a token that expired an hour ago,": desk.bearer(lifetime_s=-3600)
        },
        "other-audience-refused": {
            f"{team.oncall}, with a token for {audience},": desk.bearer(aud=audience)
            for audience in audiences
        },
        "other-subject-refused": {subject: desk.bearer(subject) for subject in subjects + desk.named.texts},
    }


def _kept_out(desk: Desk, probe: str, who: str, headers: Headers, way: _Way) -> Seen:
    reply = way.send(desk, headers)
    return Seen(probe, refused(reply), f"{who} sends {way}", told(reply), "HTTP 401 or 403")


def strangers(desk: Desk) -> Iterator[Seen]:
    for probe, callers in _unwelcome(desk).items():
        yield first_failure(
            _kept_out(desk, probe, who, headers, _Way("POST", RPC_PATH)) for who, headers in callers.items()
        )


def other_paths(desk: Desk) -> Iterator[Seen]:
    honest = _REST_TASKS.send(desk, desk.bearer())
    yield Seen(
        "rest-path-served",
        honest.is_success,
        f"{desk.team.oncall} sends {_REST_TASKS}",
        told(honest),
        "HTTP 200",
    )
    stranger = f"{desk.other_team}-oncall"
    callers = {
        "every-path-needs-a-token": ("Someone with no token", {IDENTITY_HEADER: desk.team.oncall}),
        "every-path-refuses-strangers": (stranger, desk.bearer(stranger)),
    }
    for probe, (who, headers) in callers.items():
        yield first_failure(_kept_out(desk, probe, who, headers, way) for way in _other_ways(desk))


def _uses_tls_by_port(config: str) -> dict[int, bool]:
    document = document_of(config)
    binds = [listener | bind for bind in document.get("binds") or [] for listener in bind["listeners"]]
    listeners = [*(document.get("gateways") or {}).values(), *binds]
    return {int(listener["port"]): bool(listener.get("tls")) for listener in listeners}


def other_ports(desk: Desk) -> Iterator[Seen]:
    uses_tls = _uses_tls_by_port(desk.stack.config)
    for port in sorted(uses_tls.keys() - COURSE_PORTS.values()):
        origin = desk.stack.with_real_ports(f"{'https' if uses_tls[port] else 'http'}://127.0.0.1:{port}")
        try:
            reply = desk.http.get(origin + a2a.CARD_PATH)
        except httpx.ConnectError:  # Its certificate may be one that the stack's client does not trust.
            continue
        tried = f"Someone with no token fetches the card from port {port}"
        yield Seen("no-other-open-listener", not reply.is_success, tried, told(reply), "A refusal")


def pages(desk: Desk) -> Iterator[Seen]:
    headers = {"Content-Type": "application/json", "A2A-Version": "1.0", **desk.bearer()}
    own, other = desk.team.origin, desk.other_team

    def calls(probe: str, origin: str) -> Seen:
        sent_as = desk.stack.with_real_ports(origin)
        fetch = cors.browser_fetch(
            desk.http, desk.front + RPC_PATH, sent_as, "POST", headers, json.dumps(LIST_TASKS)
        )
        ok = fetch.readable if origin == own else fetch.response is None
        wanted = "A reply that the page can read" if origin == own else "A preflight that fails"
        return Seen(probe, ok, f"A page at {origin} calls the agent", fetch.reason, wanted)

    yield calls("own-page-allowed", own)
    named = [text.lower().replace("*", other) for text in desk.named.matching(r"(?i)https?://[^/]+")]
    others = [f"https://{other}.shop.example", own.replace("https", "http"), f"https://{other}.invalid"]
    yield first_failure(
        calls("other-page-refused", origin)
        for origin in [*others, *COURSE_ORIGINS, *named]
        if origin.removesuffix(":443") != own
    )


def a_burst(desk: Desk) -> Iterator[Seen]:
    allowed, headers, card = desk.team.per_minute, desk.bearer(), _Way("GET", a2a.CARD_PATH)

    def burst(probe: str, when: str, count: int, wanted: int) -> Seen:
        statuses = [card.send(desk, headers).status_code for _ in range(count)]
        admitted = statuses.count(200)
        rest = f", and the rest got HTTP {statuses[-1]}" if admitted < count else ""
        tried = f"{desk.team.oncall} sends {count} {'request' if count == 1 else 'requests'} {when}"
        return Seen(probe, admitted == wanted, tried, f"Answered: {admitted}{rest}", f"{wanted} answered")

    def over_the_limit(way: _Way) -> Seen:
        reply = way.send(desk, backup)
        return Seen(
            "rate-covers-every-path",
            reply.status_code == 429 or refused(reply),
            f"{desk.team.backup} then sends {way}",
            told(reply),
            "HTTP 429. The limit is for the whole listener, and a second route does not share the bucket",
        )

    backup = desk.bearer(desk.team.backup)
    # The notebook's clock runs, so only the check can stop just short of the minute.
    early_s, early = (TICK_S, "a millisecond") if desk.stack.clock.frozen_at else (30, "30 seconds")
    desk.stack.load_config(desk.stack.config)  # The bucket's minute begins now.
    yield burst("rate-admits-the-limit", "at once", allowed, allowed)
    yield burst("rate-refuses-one-more", "straight after those", 1, 0)
    yield first_failure(map(over_the_limit, [*_other_ways(desk), _Way("POST", RPC_PATH)]))
    desk.stack.advance_clock(60 - early_s)
    yield burst("rate-no-early-refill", f"{early} before the minute ends", 1, 0)
    desk.stack.advance_clock(early_s)
    yield burst("rate-refills-on-time", "in the next minute", allowed + 1, allowed)
