"""The exercise that shapes the access log, judged by the lines that requests leave."""

import json
import re
from dataclasses import dataclass
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import matching, values_named_in
from labkit.course.stub_server import StubResponse, stub_server
from labkit.wire import chat
from stack.launcher import COURSE_PORTS

MOST_NAMED = 20


@dataclass(frozen=True)
class _Logged:
    tried: str
    line: dict[str, Any]
    wanted: dict[str, object]  # The fields that the line should have.


def check_failure_log(config: str, trial: Trial) -> None:
    # The fake model cannot answer with every status, so a stub server takes its place.
    model = trial.cleanup.enter_context(stub_server())
    stack, http = trial.start(["gateway"], config=config, external={"model": model.server_port})
    addresses = {place: f"{trial.word()}@shop.example" for place in ("query", "header", "message")}
    usual = trial.word()
    logged: list[_Logged] = []

    def send(
        probe: str, status: int, who: str = "the model", path: str = chat.PATH, team: str = usual
    ) -> None:
        """An empty `team` sends no such header."""
        model.reply = StubResponse("" if status in (204, 304) else "{}", status=status)
        reply = http.post(
            f"{stack.urls['gateway_llm']}{path}?customer={addresses['query']}",
            json=chat.request(addresses["message"]),
            headers={"x-customer": addresses["header"]} | ({"x-team": team} if team else {}),
        )
        caller = f"Team {team}" if team else "A caller with no team"
        tried = f"{caller} posts to {path}, and {who} answers {status}"
        if reply.status_code != status:
            trial.probe("replies-unchanged")
            trial.expect(False, tried, reply, f"HTTP {status}, as before your change")
        lines = stack.access_log()[len(logged) :]
        fields = {"path": path, "http.status": status} | ({"team": team} if team else {})
        logged.extend(_Logged(tried, line, fields) for line in lines)
        got, wanted = ("A line in the log" if kept else "No line" for kept in (lines, status >= 400))
        trial.probe(probe)
        trial.expect(got == wanted, tried, got, wanted)

    send("success-not-logged", 200)
    send("backend-4xx-logged", 404, path=f"/{trial.word()}", team=trial.word())
    for probe, statuses in (
        ("status-400-logged", [400]),
        ("backend-4xx-logged", [401, 429, 499]),
        ("backend-5xx-logged", [500, 599]),
        ("below-400-not-logged", [201, 302, 399]),
    ):
        for status in statuses:
            send(probe, status)
    send("no-team-still-logged", 400, team="")

    named = values_named_in(config)
    numbers = {int(number) for value in named for number in re.findall(r"\b[2-5]\d\d\b", value)}
    for status in sorted(numbers - {400})[:MOST_NAMED]:
        send("no-exception-by-status", status)
    for value in matching(named, r"(?a)[\w/-]+")[:MOST_NAMED]:
        path = value if value.startswith("/") else chat.PATH
        for status in (200, 400):
            send("no-exception-by-path-or-team", status, path=path, team=value)

    # This stack runs no agent, so the agent's port refuses connections.
    stack.load_config(config.replace(f":{COURSE_PORTS['model']}", f":{COURSE_PORTS['agent']}"))
    send("gateway-failure-logged", 503, who="the gateway, which cannot reach the model,")
    _probe_lines(trial, logged, addresses)


def _probe_lines(trial: Trial, logged: list[_Logged], addresses: dict[str, str]) -> None:
    for probe, name in (
        ("line-has-team", "team"),
        ("line-has-path", "path"),
        ("line-has-status", "http.status"),
    ):
        trial.probe(probe)
        wrong = [one for one in logged if name in one.wanted and one.line.get(name) != one.wanted[name]]
        shown = (wrong or logged)[0]
        wanted = f"A line in which {name} is {shown.wanted[name]}"
        trial.expect(not wrong, shown.tried, json.dumps(shown.line), wanted)
    texts = [json.dumps(one.line) for one in logged]
    for place, address in addresses.items():
        trial.probe(f"no-address-from-the-{place}")
        found = next((text for text in texts if address.partition("@")[0] in text), None)
        looking = f"Looking in the log for {address}, which was in each request's {place}"
        trial.expect(not found, looking, found or "It is not there", "No trace of the address")


FAILURE_LOG = Exercise(
    id="failure_log",
    title="a log worth keeping",
    takes="text",
    check=check_failure_log,
    hints=[
        "The filter says which lines to keep: `response.code >= 400`.",
        'Add a field beside `path`: `team: request.headers["x-team"]`.',
        "`request.path` has no query in it, but the standard field `http.path` has. List that one under "
        "`remove`.",
    ],
)
