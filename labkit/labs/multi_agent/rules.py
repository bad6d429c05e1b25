"""The gateway's rules for the two agents, judged by what each token can list and call."""

import json
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import COURSE_SUBJECTS, expect_tool_call, look_alikes, matching, values_named_in
from labkit.labs.multi_agent.desk import CONTROLS, CONTROLS_PORT, RESTART, ToolServer, config_with, serve_for
from labkit.wire import mcp
from labkit.wire.client import bearer

READER, FIXER = "night-reader", "night-fixer"
GRANTS = {
    READER: ["ops_get_incident", "ops_search_service_logs"],
    FIXER: ["controls_restart_service", "ops_get_service_status"],
}
READS = (
    "get_incident", "get_runbook", "get_service_status", "list_incidents", "search_runbooks",
    "search_service_logs",
)  # fmt: skip
MOST_NAMES = 24  # Each costs a request.


def check_agent_rules(rules: Any, trial: Trial) -> None:
    trial.probe("list-of-rules")
    is_a_list = isinstance(rules, list) and all(isinstance(rule, str | dict) for rule in rules)
    trial.expect(is_a_list, "Reading your rules", repr(rules), "A list of rules, each a CEL string")
    # These stand in for both servers, so that the check can add tools to them.
    servers = {"ops": ToolServer(READS), "controls": ToolServer()}
    ops, controls = (serve_for(trial, {"/mcp": server.answer}).port for server in servers.values())
    external = {"tools": ops, CONTROLS_PORT: controls}
    stack, http = trial.start(["gateway"], config=config_with(rules), external=external)
    url, today = stack.urls["gateway_mcp"], [*READS, *CONTROLS]
    values = matching(values_named_in(json.dumps(rules)), r"(?a)[\w.-]+")
    named = [value for value in values if value not in (*today, *GRANTS)][:MOST_NAMES]

    def expect_list(subject: str, when: str = "") -> None:
        reply = mcp.post(http, url, mcp.list_tools(), bearer(stack.token(subject)))
        got, wanted = (
            ", ".join(sorted(tools)) or "No tools"
            for tools in (mcp.tool_names(reply), GRANTS.get(subject, []))
        )
        trial.expect(got == wanted, f"{subject} lists the tools{when}", mcp.problem(reply) or got, wanted)

    trial.probe("reader-has-its-two-tools")
    expect_list(READER)
    trial.probe("fixer-has-its-two-tools")
    expect_list(FIXER)
    trial.probe("calls-follow-the-list")
    for subject, granted in GRANTS.items():
        for target, tool in (("controls", RESTART), ("ops", "search_service_logs")):
            name, servers[target].calls = f"{target}_{tool}", []
            reply = mcp.post(http, url, mcp.call_tool(name), bearer(stack.token(subject)))
            arrived = bool(servers[target].calls)
            expect_tool_call(trial, f"{subject} calls {name}", arrived, name in granted, mcp.summary(reply))

    similar = [other for tool in today for other in look_alikes(tool, trial)]
    for probe, tools, when in (
        ("rules-name-their-target", today, ", after each server has added tools with the other's names"),
        (
            "refuses-new-tools",
            [*today, trial.word(), *similar, *named],
            ", after both servers have added some",
        ),
    ):
        trial.probe(probe)
        for server in servers.values():
            server.tools = list(dict.fromkeys(tools))
        for subject in GRANTS:
            expect_list(subject, when)

    trial.probe("others-have-no-tools")
    strangers = [other for subject in GRANTS for other in look_alikes(subject, trial)]
    for subject in (trial.word(), *COURSE_SUBJECTS, *strangers, *named):
        expect_list(subject)


AGENT_RULES = Exercise(
    id="agent_rules",
    title="give each identity its own tools",
    takes="data",
    check=check_agent_rules,
    hints=[
        "Any one true rule allows a tool, so each rule must say all three things: who, which server and "
        "which tools.",
        "A rule sees a tool's name without the prefix. The fixer's two tools are on two servers, so write "
        "two rules for it.",
        'One of the three rules is `jwt.sub == "night-fixer" && mcp.tool.target == "controls" && '
        'mcp.tool.name == "restart_service"`.',
    ],
)
