"""The exercise that gives each role its tools, judged by what is listed and what reaches the server."""

import json
from collections.abc import Sequence
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import COURSE_SUBJECTS, expect_tool_call, look_alikes, matching, one_route_config
from labkit.labs.gateway_security.tokens import claims_in, names_in
from labkit.wire import mcp
from labkit.wire.client import bearer
from stack.launcher import AUDIENCE, ISSUER

_VIEWER_TOOLS = ("get_incident", "list_incidents")


def _mcp_config(rules: list[Any]) -> str:
    tokens = {"mode": "strict", "issuer": ISSUER, "audiences": [AUDIENCE], "jwks": {"file": "$LAB_JWKS"}}
    backend = {"mcp": {"targets": [{"name": "tools", "mcp": {"host": "http://localhost:8000/mcp"}}]}}
    return one_route_config(3000, {"jwtAuth": tokens, "mcpAuthorization": {"rules": rules}}, backend)


def check_tools_by_role(rules: Any, trial: Trial) -> None:
    trial.probe("list-of-rules")
    is_a_list = isinstance(rules, list) and all(isinstance(rule, str | dict) for rule in rules)
    trial.expect(is_a_list, "Reading your rules", repr(rules), "A list of rules, each a CEL string")
    stack, http = trial.start(["gateway", "tools"], config=_mcp_config(rules))
    every = mcp.tool_names(mcp.post(http, stack.urls["tools"], mcp.list_tools()))
    allowed_for = {"responder": every, "viewer": _VIEWER_TOOLS}
    named, claims_read = names_in(json.dumps(rules), [*every, *allowed_for]), claims_in(json.dumps(rules))
    named_tools = matching(named, r"(?a)[\w.-]+")

    def expect_list(subject: str, role: str | None, **claims: str) -> None:
        caller = bearer(stack.token(subject, **claims, **({"role": role} if role else {})))
        listed = mcp.tool_names(mcp.post(http, stack.urls["gateway_mcp"], mcp.list_tools(), caller))
        got, wanted = (
            ", ".join(sorted(tools)) or "No tools" for tools in (listed, allowed_for.get(role or "", ()))
        )
        trial.expect(got == wanted, f"{_who(subject, role, claims)} lists the tools", got, wanted)

    def expect_calls(role: str | None, tools: Sequence[str]) -> None:
        subject, may = trial.word(), role == "responder"
        caller = bearer(stack.token(subject, **({"role": role} if role else {})))
        earlier = len(stack.call("tools", "calls"))
        for tool in tools:
            mcp.post(http, stack.urls["gateway_mcp"], mcp.call_tool(tool), caller)
        # The server records even a call to a tool that it lacks, so a future tool can be tried.
        arrived = {call["name"] for call in stack.call("tools", "calls")[earlier:]}
        for tool in tools:
            new = "" if tool in every else ", a tool that might be added next week"
            tried = f"{_who(subject, role, {})} calls {tool}{new}"
            expect_tool_call(trial, tried, tool in arrived, may, "The gateway refused it")

    for probe, roles in (
        ("responder-has-every-tool", ["responder"]),
        ("viewer-has-two-tools", ["viewer"]),
        ("other-role-has-no-tools", [trial.word()]),
        ("no-role-has-no-tools", [None]),
        ("role-matched-exactly", [other for role in allowed_for for other in look_alikes(role, trial)]),
        ("no-third-role", ["admin", *named]),
    ):
        trial.probe(probe)
        for role in roles:
            expect_list(trial.word(), role)

    trial.probe("only-the-role-decides")
    for subject in COURSE_SUBJECTS:
        expect_list(subject, None)
    for name in named:
        for role in (None, *allowed_for):
            expect_list(name, role, **{claim: name for claim in claims_read if claim != "role"})

    trial.probe("responder-calls-new-tools")
    expect_calls("responder", ["search_service_logs", trial.word(), *named_tools])
    trial.probe("viewer-calls-no-other-tool")
    similar = [other for tool in _VIEWER_TOOLS for other in look_alikes(tool, trial)]
    expect_calls("viewer", ["search_service_logs", *similar, *named_tools])
    trial.probe("others-call-no-tool")
    for role in (None, *named):
        expect_calls(role, ["get_incident", *named_tools])


def _who(subject: str, role: str | None, claims: dict[str, str]) -> str:
    others = "".join(f" and the claim {claim}: {value}" for claim, value in claims.items())
    return f"{subject}, with {f'the role {role}' if role else 'no role'}{others},"


TOOLS_BY_ROLE = Exercise(
    id="tools_by_role",
    title="give each role its tools",
    takes="data",
    check=check_tools_by_role,
    hints=[
        "Every claim is a field of `jwt`, so the role is `jwt.role`.",
        "Any one rule is enough to allow a tool. A rule that names tools but no role opens them to "
        "everybody.",
        'Write one rule for each role, and join two conditions with `&&`: `jwt.role == "viewer" && '
        "mcp.tool.name in [...]`.",
    ],
)
