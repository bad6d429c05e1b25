"""Two configs, judged by which calls reach the servers behind them."""

from collections.abc import Iterable
from dataclasses import dataclass

import httpx

from labkit.course import Exercise, Trial
from labkit.labs.mcp_gateway.replies import gist
from labkit.wire import mcp
from stack.launcher import Stack

FOR_CONTRACTORS = ("list_incidents", "get_incident", "get_runbook", "search_runbooks")
FROM_OPS = (*FOR_CONTRACTORS, "get_service_status")
FROM_CHANGES = ("list_changes", "get_change")


@dataclass
class _Probe:
    trial: Trial
    stack: Stack
    http: httpx.Client

    def lists(self, wanted: Iterable[str], tried: str = "Listing the tools") -> None:
        reply = mcp.post(self.http, self.stack.urls["gateway_mcp"], mcp.list_tools())
        names = sorted(wanted)
        self.trial.expect(
            sorted(mcp.tool_names(reply)) == names, tried, gist(reply), f"Exactly these: {', '.join(names)}"
        )

    def calls(self, server: str, prefix: str, tool: str, *, allowed: bool, why: str = "") -> None:
        """A server records even a call to a tool that it lacks, which lets us try tomorrow's tools today."""
        marker = {"probe": self.trial.word()}
        reply = mcp.post(self.http, self.stack.urls["gateway_mcp"], mcp.call_tool(prefix + tool, **marker))
        arrived = {"name": tool, "arguments": marker} in self.stack.call(server, "calls")
        self.trial.expect(
            arrived == allowed,
            f"Calling {prefix}{tool}{why}",
            "It reached the server" if arrived else gist(reply),
            "It reaches the server" if allowed else "The gateway refuses it",
        )

    def refuses_new_tools(self, server: str, prefix: str, like: Iterable[str]) -> None:
        word = self.trial.word()
        for tool in (word, *(name for old in like for name in _look_alikes(old, word))):
            self.calls(server, prefix, tool, allowed=False, why=", a tool that might be added next week")


def _look_alikes(tool: str, word: str) -> list[str]:
    verb, _, noun = tool.partition("_")
    return [f"{verb}_{word}", f"{word}_{noun}", f"{tool}_{word}"]


def check_contractor_tools(config: str, trial: Trial) -> None:
    probe = _Probe(trial, *trial.start(["gateway", "tools"], config=config))
    probe.lists(FOR_CONTRACTORS)
    for tool in (*FROM_OPS, "search_service_logs"):
        probe.calls("tools", "", tool, allowed=tool in FOR_CONTRACTORS)
    probe.refuses_new_tools("tools", "", like=FOR_CONTRACTORS)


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
        'Name the four in full: `- mcp.tool.name in ["list_incidents", ...]`. A pattern such as '
        '`contains("incident")` would also let in `delete_incident`.',
    ],
)


def check_desk_tools(config: str, trial: Trial) -> None:
    probe = _Probe(trial, *trial.start(["gateway", "tools", "changes"], config=config))
    from_ops = [f"ops_{tool}" for tool in FROM_OPS]
    probe.lists([*from_ops, *(f"changes_{tool}" for tool in FROM_CHANGES)])
    probe.calls("tools", "ops_", "search_service_logs", allowed=False)
    for server, prefix, own, others in (
        ("tools", "ops_", FROM_OPS, FROM_CHANGES),
        ("changes", "changes_", FROM_CHANGES, FROM_OPS),
    ):
        for tool in own:
            probe.calls(server, prefix, tool, allowed=True)
        probe.refuses_new_tools(server, prefix, like=own[:2])
        for tool in others:
            probe.calls(
                server, prefix, tool, allowed=False, why=", which borrows a name from the other server"
            )
    probe.stack.kill("changes")
    probe.lists(from_ops, "Listing the tools while `changes` is down")


DESK_TOOLS = Exercise(
    id="desk_tools",
    title="grant both requests",
    takes="text",
    check=check_desk_tools,
    hints=[
        "Add the second target first, as in `TWO_SERVERS`, and then a rule for its two tools. Rules use "
        "names without the prefix.",
        'A name alone matches on every target. Tie each rule to one: `mcp.tool.target == "changes" && '
        "mcp.tool.name in [...]`.",
        "`failureMode` goes beside `targets`, and its default fails the whole list.",
    ],
)
