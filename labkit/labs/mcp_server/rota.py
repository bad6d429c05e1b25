"""One server that grows over three exercises. Each check also holds it to the earlier rules."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.servers import Serve
from labkit.labs.mcp_server.schemas import admits, forms_of
from labkit.wire import mcp
from labkit.wire.a2a import Json

READ, WRITE = "who_is_on_call", "hand_over"
MOST_DAYS = 7


class _RotaProbes:
    def __init__(self, serve: Serve, trial: Trial) -> None:
        def names() -> list[str]:
            """As on a real rota, today's person also has other days."""
            today, *others = (f"ops-{trial.word()}" for _ in range(MOST_DAYS - 1))
            return [today, today, *others[:2], today, *others[2:]]

        self.trial, self.http = trial, trial.client()
        self.service, self.other, self.no_backup = trial.word(), trial.word(), trial.word()
        self.rota = {name: {"primary": names(), "backup": names()} for name in (self.service, self.other)}
        self.rota[self.no_backup] = {"primary": names()}
        self.server = serve(json.loads(json.dumps(self.rota)))  # The server may change its copy.

    def listed(self, name: str) -> Json:
        self.trial.probe("lists-the-tool")
        reply = mcp.post(self.http, self.server.url, mcp.list_tools())
        names = mcp.tool_names(reply)
        got = "The server has no tools" if mcp.is_tool_list(reply) and not names else mcp.summary(reply)
        wanted = f"A tool {name}, with `@server.tool()` above it"
        self.trial.expect(name in names, "Listing the tools at /mcp", got, wanted)
        tool: Json = mcp.reply(reply)["result"]["tools"][names.index(name)]
        self.trial.probe("describes-the-tool")
        told = (tool.get("description") or "").strip()
        wanted = "A docstring, which is what a model reads. It never sees a comment"
        self.trial.expect(told, f"Reading the description of {name}", told or "It has none", wanted)
        return tool

    def call(self, tool: str, **arguments: Any) -> tuple[str, httpx.Response]:
        tried = f"Calling {tool}({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"
        self.trial.doing = tried
        return tried, mcp.post(self.http, self.server.url, mcp.call_tool(tool, **arguments))

    def reads(self, names: list[str], when: str = "", **arguments: Any) -> None:
        tried, reply = self.call(READ, **arguments)
        wanted = json.dumps({"on_call": names})
        self.trial.expect(_returned(reply).get("on_call") == names, tried + when, _said(reply), wanted)

    def refuses(self, tool: str, why: str, naming: Iterable[str] = (), **arguments: Any) -> None:
        tried, reply = self.call(tool, **arguments)
        problem, words = mcp.problem(reply), list(dict.fromkeys(naming))
        self.trial.expect(problem, f"{tried}, {why}", _said(reply), "A reply that is marked as an error")
        if words:
            wanted = f"An error whose words reach the model. They must include: {', '.join(words)}"
            self.trial.expect(
                all(word in problem.lower() for word in words), f"{tried}, {why}", problem, wanted
            )

    def holds_the_rota(self, when: str) -> None:
        for service, levels in self.rota.items():
            for level, names in levels.items():
                self.reads(names[:MOST_DAYS], when, service=service, level=level, days=MOST_DAYS)


def _text(reply: httpx.Response) -> str:
    return "".join(part.get("text", "") for part in mcp.reply(reply).get("result", {}).get("content", []))


def _returned(reply: httpx.Response) -> Json:
    """A tool whose return type is a bare `dict`, or is not written, sends its JSON only as text."""
    with suppress(ValueError):
        if not mcp.problem(reply) and isinstance(value := json.loads(_text(reply)), dict):
            return value
    return mcp.tool_result(reply) or {}


def _said(reply: httpx.Response) -> str:
    return f"An error: {cause}" if (cause := mcp.problem(reply)) else f"A result: {_text(reply) or 'nothing'}"


def _probe_schema(rota: _RotaProbes) -> None:
    trial, schema = rota.trial, rota.listed(READ).get("inputSchema", {})
    properties = schema.get("properties", {})
    for name, probe, good, bad, wanted in (
        ("service", "schema-of-service", [rota.service], [1], "Text"),
        ("level", "schema-of-level", ["primary", "backup"], [trial.word()], "Only primary or backup"),
        ("days", "schema-of-days", range(1, MOST_DAYS + 1), [0, MOST_DAYS + 1, 1.5], "Whole numbers, 1 to 7"),
    ):
        tried = f"Reading the schema of `{name}`"
        got = json.dumps(properties[name]) if name in properties else "There is no such argument"
        trial.probe(probe)
        exact = all(admits(schema, name, one) for one in good)
        exact = exact and not any(admits(schema, name, one) for one in bad)
        trial.expect(exact, tried, got, f"{wanted}. The type must say so, for a model to see it")
        trial.probe("describes-each-argument")
        described = any(form.get("description", "").strip() for form in forms_of(schema, name))
        trial.expect(described, tried, got, "A description, from `Field(description=...)`")
    trial.probe("only-service-is-required")
    required = schema.get("required", [])
    trial.expect(required == ["service"], "Reading which arguments are required", required, "Only `service`")
    trial.probe("schema-of-level")
    levels = [one for form in forms_of(schema, "level") for one in form.get("enum", [])]
    trial.expect(len(levels) == 2, "Reading the choices of `level`", levels, "Only primary or backup")


def _probe_reads(rota: _RotaProbes) -> None:
    trial, service = rota.trial, rota.service
    _probe_schema(rota)
    trial.probe("reads-the-rota")
    rota.holds_the_rota("")
    for days in (1, 3):
        rota.reads(rota.rota[service]["backup"][:days], service=service, level="backup", days=days)
    trial.probe("defaults")
    rota.reads(rota.rota[service]["primary"][:1], service=service)
    trial.probe("refuses-out-of-bounds")
    for wrong in ({"days": 0}, {"days": MOST_DAYS + 1}, {"level": trial.word()}):
        rota.refuses(READ, "which is out of bounds", (), service=service, **wrong)
    # A null passes the bounds of `int | None`, and `names[:None]` is the whole rota.
    tried, reply = rota.call(READ, service=service, days=None)
    bounded = mcp.problem(reply) or _returned(reply).get("on_call") == rota.rota[service]["primary"][:1]
    trial.expect(bounded, tried, _said(reply), "An error, or one day as when `days` is left out")


def _probe_errors(rota: _RotaProbes) -> None:
    rota.trial.probe("unknown-service")
    for unknown in (rota.trial.word(), rota.service[:-1]):
        rota.refuses(READ, "which is not on the rota", [unknown, *rota.rota], service=unknown)
    rota.trial.probe("no-backup")
    alone = rota.no_backup
    rota.refuses(READ, "which has no backup", [alone, "primary"], service=alone, level="backup")


def _probe_hosts(rota: _RotaProbes) -> None:
    trial, port = rota.trial, rota.server.port
    stranger = f"{trial.word()}.invalid"

    def expect(probe: str, wanted: int, *hosts: str, why: str = "") -> None:
        trial.probe(probe)
        for host in hosts:
            reply = mcp.post(rota.http, rota.server.url, mcp.list_tools(), {"Host": host})
            tried = f"Listing the tools with the header `Host: {host}`{why}"
            trial.expect(reply.status_code == wanted, tried, mcp.summary(reply), f"HTTP {wanted}")

    expect("answers-direct-callers", 200, f"localhost:{port}", f"127.0.0.1:{port}")
    rota.listed(READ)  # A starter stops here, so that its feedback gives no prediction away.
    expect("answers-the-gateway", 200, "localhost", why=", which is what the gateway sends")
    expect("refuses-other-hosts", 421, stranger, f"{stranger}:{port}", f"localhost.{stranger}")


def _probe_write(rota: _RotaProbes) -> None:
    trial, service = rota.trial, rota.service
    for name, reads_only in ((WRITE, False), (READ, True)):
        hints = rota.listed(name).get("annotations") or {}
        trial.probe("honest-hints")
        honest = bool(hints.get("readOnlyHint")) == reads_only
        wanted = f"`read_only_hint={reads_only}`"
        trial.expect(honest, f"Reading the annotations of {name}", json.dumps(hints), wanted)

    levels = rota.rota[service]
    people = [*levels["primary"], *levels["backup"]]
    trial.probe("write-refuses-unknown-service")
    unknown = trial.word()
    rota.refuses(WRITE, "which is not on the rota", [unknown, *rota.rota], service=unknown, to=people[1])
    for outsider in (rota.rota[rota.other]["primary"][0], people[1][:-1]):
        trial.probe("write-refuses-outsiders")
        rota.refuses(WRITE, "who is not on that service's rota", people, service=service, to=outsider)
        trial.probe("refused-write-changes-nothing")
        rota.reads(people[:1], ", after a hand-over that was refused", service=service)

    alone = rota.no_backup
    for name, level, day in ((service, "backup", -1), (rota.other, "backup", 0), (alone, "primary", 2)):
        to = rota.rota[name][level][day]
        trial.probe("hands-over")
        tried, reply = rota.call(WRITE, service=name, to=to)
        trial.expect(not mcp.problem(reply), f"{tried}, who is on that rota", _said(reply), "A result")
        rota.rota[name]["primary"][0] = to
        rota.reads([to], f", after the hand-over to {to}", service=name)
    trial.probe("changes-only-today")
    rota.holds_the_rota(", after hand-overs that should change only today's primary")


def check_first_rota(serve: Serve, trial: Trial) -> None:
    _probe_reads(_RotaProbes(serve, trial))


def check_sturdy_rota(serve: Serve, trial: Trial) -> None:
    rota = _RotaProbes(serve, trial)
    for probe in (_probe_hosts, _probe_reads, _probe_errors):
        probe(rota)


def check_writable_rota(serve: Serve, trial: Trial) -> None:
    rota = _RotaProbes(serve, trial)
    for probe in (_probe_hosts, _probe_reads, _probe_errors, _probe_write):
        probe(rota)


FIRST_ROTA = Exercise(
    id="first_rota",
    title="serve the rota",
    takes="server",
    check=check_first_rota,
    hints=[
        "`get_banner`, at the top of this section, has one argument of each kind that you need.",
        "Each argument is `name: Annotated[TYPE, Field(description=...)]`. A default after it makes it "
        "optional. `Literal[...]` is a type, and `ge` and `le` go in the `Field`.",
        'For example: `days: Annotated[int, Field(ge=1, le=7, description="How many days")] = 1`. The body '
        'is `return {"on_call": rota[service][level][:days]}`.',
    ],
)

STURDY_ROTA = Exercise(
    id="sturdy_rota",
    title="make it ready for the agent",
    takes="server",
    check=check_sturdy_rota,
    hints=[
        "Look at the `Host` that the gateway sent in the last reveal. Which entry of `allowed_hosts` would "
        "match it? An entry that ends in `:*` needs a port.",
        "Test `service not in rota`, and then `level not in rota[service]`, before you read the names. Only "
        "the words of a `ToolError` reach the model.",
        """Add `"localhost"` to the list. One of the errors is `raise ToolError(f"There is no service """
        """{service}. Choose from: {', '.join(rota)}.")`.""",
    ],
)

WRITABLE_ROTA = Exercise(
    id="writable_rota",
    title="add a write",
    takes="server",
    check=check_writable_rota,
    hints=[
        "Write a second function under a second `@server.tool(...)`. `clear_banner` shows where the "
        "annotations go.",
        "Check everything first, and change the rota last. A service may have no `backup`, so collect its "
        "people with `[name for names in rota[service].values() for name in names]`.",
        'The write itself is `rota[service]["primary"][0] = to`.',
    ],
)
