"""Two configs, judged by which calls reach the servers behind them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import expect_tool_call, look_alikes, paths_among, values_named_in
from labkit.labs.mcp_gateway.allowlist import LOG_SEARCH
from labkit.wire import a2a, mcp
from stack.launcher import Stack

FOR_CONTRACTORS = ("list_incidents", "get_incident", "get_runbook", "search_runbooks")
FROM_OPS = (*FOR_CONTRACTORS, "get_service_status")
FROM_CHANGES = ("list_changes", "get_change")
MOST_NAMES = 100  # Each costs a request. A right answer has about twenty.


@dataclass
class _ListenerProbes:
    trial: Trial
    stack: Stack
    http: httpx.Client

    def send(self, body: a2a.Json, path: str = "/mcp") -> httpx.Response:
        return mcp.post(self.http, self.stack.urls["gateway_mcp"], body, path=path)

    def lists(self, reply: httpx.Response, wanted: Iterable[str], tried: str = "Listing the tools") -> None:
        names = sorted(wanted)
        self.trial.expect(
            sorted(mcp.tool_names(reply)) == names,
            tried,
            mcp.summary(reply),
            f"Exactly these: {', '.join(names)}",
        )

    def calls(self, server: str, prefix: str, tools: Iterable[str], *, allowed: bool, why: str = "") -> None:
        """A server records even a call to a tool that it lacks, so a future tool can be tried."""
        for tool in dict.fromkeys(tools):
            marker = {"probe": self.trial.word()}
            reply = self.send(mcp.call_tool(prefix + tool, **marker))
            arrived = {"name": tool, "arguments": marker} in self.stack.call(server, "calls")
            expect_tool_call(self.trial, f"Calling {prefix}{tool}{why}", arrived, allowed, mcp.summary(reply))

    def refuses_new_tools(self, server: str, prefix: str, own: Sequence[str]) -> None:
        trial, word = self.trial, self.trial.word()
        parts = [tool.partition("_") for tool in own]
        texts = " ".join(values_named_in(self.stack.config))
        named = list(dict.fromkeys(re.findall(r"[\w.-]+", texts, re.ASCII)))[:MOST_NAMES]
        for probe, tools in (
            ("refuses-new-tools", [word]),
            (
                "matches-whole-names",
                [new for verb, _, noun in parts for new in (f"{verb}_{word}", f"{word}_{noun}")],
            ),
            ("matches-whole-names", [new for tool in own for new in look_alikes(tool, trial)]),
            ("no-extra-tool", [name for name in named if name not in own]),
        ):
            trial.probe(probe)
            self.calls(server, prefix, tools, allowed=False, why=", a tool that might be added next week")

    def has_no_open_route(self, wanted: Iterable[str]) -> None:
        self.trial.probe("no-open-route")
        for path in paths_among(values_named_in(self.stack.config)):
            if mcp.tool_names(reply := self.send(mcp.list_tools(), path)):
                self.lists(reply, wanted, f"Listing the tools at {path}")

    def has_no_other_target(self, wanted: Iterable[str]) -> None:
        """`failOpen` hides a target whose server is not running, so this tries the config without it."""
        self.trial.probe("no-extra-target")
        config = self.stack.config
        if "failOpen" in config:
            self.stack.load_config(config.replace("failOpen", "failClosed"))
            tried = "Listing the tools with `failClosed`, which fails if a target names any other server"
            self.lists(self.send(mcp.list_tools()), wanted, tried)
            self.stack.load_config(config)


def check_contractor_tools(config: str, trial: Trial) -> None:
    listener = _ListenerProbes(trial, *trial.start(["gateway", "tools"], config=config))
    trial.probe("lists-the-four-tools")
    reply, first = listener.send(mcp.list_tools()), FOR_CONTRACTORS[0]
    # The page leaves `prefixMode` to the learner.
    prefix = next((name.removesuffix(first) for name in mcp.tool_names(reply) if name.endswith(first)), "")
    wanted = [prefix + tool for tool in FOR_CONTRACTORS]
    listener.lists(reply, wanted)
    trial.probe("allows-the-four-tools")
    listener.calls("tools", prefix, FOR_CONTRACTORS, allowed=True)
    trial.probe("refuses-the-other-tools")
    listener.calls("tools", prefix, ["get_service_status", LOG_SEARCH], allowed=False)
    listener.refuses_new_tools("tools", prefix, FOR_CONTRACTORS)
    listener.has_no_open_route(wanted)
    listener.has_no_other_target(wanted)


CONTRACTOR_TOOLS = Exercise(
    id="contractor_tools",
    title="a list for contractors",
    takes="text",
    check=check_contractor_tools,
    hints=[
        "A second `deny` would give the right list today. What would it do about a tool that does not exist "
        "yet?",
        "A rule with no `deny:` in front allows. Once there is such a rule, whatever no rule allows is "
        "refused.",
        'Name the four in full: `- mcp.tool.name in ["list_incidents", "get_incident", "get_runbook", '
        '"search_runbooks"]`. A pattern such as '
        '`contains("incident")` would also let in `delete_incident`.',
    ],
)


def check_desk_tools(config: str, trial: Trial) -> None:
    listener = _ListenerProbes(trial, *trial.start(["gateway", "tools", "changes"], config=config))
    from_ops = [f"ops_{tool}" for tool in FROM_OPS]
    wanted = [*from_ops, *(f"changes_{tool}" for tool in FROM_CHANGES)]
    trial.probe("lists-the-seven-tools")
    listener.lists(listener.send(mcp.list_tools()), wanted)
    for server, prefix, own, others in (
        ("tools", "ops_", FROM_OPS, FROM_CHANGES),
        ("changes", "changes_", FROM_CHANGES, FROM_OPS),
    ):
        trial.probe("allows-the-seven-tools")
        listener.calls(server, prefix, own, allowed=True)
        trial.probe("refuses-the-log-search")
        listener.calls(server, prefix, [LOG_SEARCH], allowed=False)
        trial.probe("rules-name-their-target")
        listener.calls(
            server, prefix, others, allowed=False, why=", which borrows a name from the other server"
        )
        listener.refuses_new_tools(server, prefix, own)
    listener.has_no_open_route(wanted)
    listener.has_no_other_target(wanted)

    trial.probe("fails-open")
    listener.stack.kill("changes")
    listener.lists(listener.send(mcp.list_tools()), from_ops, "Listing the tools while `changes` is down")


DESK_TOOLS = Exercise(
    id="desk_tools",
    title="grant both requests",
    takes="text",
    check=check_desk_tools,
    hints=[
        "Add the second target first, as in `TWO_SERVERS`, and then a rule for its two tools. Rules use "
        "names without the prefix.",
        'A name alone matches on every target. Tie each rule to one: `mcp.tool.target == "changes" && '
        'mcp.tool.name in ["list_changes", "get_change"]`.',
        "`failureMode` goes beside `targets`, and its default fails the whole list.",
    ],
)
