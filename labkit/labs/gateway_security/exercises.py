import json
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.wire import a2a, mcp
from stack.credentials import AUDIENCE, ISSUER
from stack.launcher.wiring import IDENTITY_HEADER

_VIEWER_TOOLS = {"list_incidents", "get_incident"}


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def _mcp_config(rules: list[Any]) -> str:
    tokens = {"mode": "strict", "issuer": ISSUER, "audiences": [AUDIENCE], "jwks": {"file": "$LAB_JWKS"}}
    route = {
        "policies": {"jwtAuth": tokens, "mcpAuthorization": {"rules": rules}},
        "backends": [{"mcp": {"targets": [{"name": "tools", "mcp": {"host": "http://localhost:8000/mcp"}}]}}],
    }
    return json.dumps({"gateways": {"default": {"port": 3000}}, "routes": [route]})


def check_tools_by_role(rules: Any, trial: Trial) -> None:
    if not isinstance(rules, list):
        trial.expect(False, "Reading your rules", repr(rules), "A list of rules")
    stack, http = trial.start(["gateway", "tools"], config=_mcp_config(rules))
    every = set(mcp.tool_names(mcp.post(http, stack.urls["tools"], mcp.list_tools())))
    read_logs = mcp.call_tool("search_service_logs", service="inventory")

    def names(tools: set[str]) -> str:
        return ", ".join(sorted(tools)) or "No tools"

    for subject, role, allowed in (
        (trial.word(), "responder", every),
        (trial.word(), "viewer", _VIEWER_TOOLS),
        (trial.word(), trial.word(), set()),
        (trial.word(), f"responder-{trial.word()}", set()),
        (trial.word(), None, set()),
        ("ops-admin", None, set()),
    ):
        caller = _bearer(stack.token(subject, **({"role": role} if role else {})))
        who = f"{subject}, with the role {role}," if role else f"{subject}, with no role,"
        listed = set(mcp.tool_names(mcp.post(http, stack.urls["gateway_mcp"], mcp.list_tools(), caller)))
        trial.expect(listed == allowed, f"{who} lists the tools", names(listed), names(allowed))
        if allowed:
            problem = mcp.problem(mcp.post(http, stack.urls["gateway_mcp"], read_logs, caller))
            may = "search_service_logs" in allowed
            trial.expect(
                may != bool(problem),
                f"{who} calls search_service_logs",
                problem or "The logs",
                "The logs" if may else "A refusal",
            )
            # The server records even a call to a tool that it lacks, so tomorrow's tools can be tried today.
            for tool in (f"{trial.word()}_incident", f"get_incident_{trial.word()}"):
                mcp.post(http, stack.urls["gateway_mcp"], mcp.call_tool(tool), caller)
                arrived = any(call["name"] == tool for call in stack.call("tools", "calls"))
                trial.expect(
                    arrived == may,
                    f"{who} calls {tool}, a tool that might be added next week",
                    "It reached the server" if arrived else "The gateway refused it",
                    "It reaches the server" if may else "The gateway refuses it",
                )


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


def check_front_door(config: str, trial: Trial) -> None:
    stack, http = trial.start(
        ["gateway", "agent"], config=config, settings={"AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER}
    )

    def send(headers: dict[str, str]) -> httpx.Response:
        body = a2a.send(trial.word())
        body["params"]["configuration"] = {"blocking": False}  # Only the task's owner matters here.
        return http.post(stack.urls["gateway_a2a"], json=body, headers=headers)

    def caller(**claims: Any) -> dict[str, str]:
        return _bearer(stack.token(trial.word(), **claims))

    for tried, headers, status in (
        ("An expired token", caller(team="ops", lifetime_s=-3600), 401),
        ("A token from another issuer", caller(team="ops", iss=trial.word()), 401),
        ("A token for another audience", caller(team="ops", aud=trial.word()), 401),
        # After the starter's first failure, so that running the lab through gives no prediction away.
        ("A message with no token", {}, 401),
        ("A good token from another team", caller(team=trial.word()), 403),
        ("A good token from the team devops", caller(team="devops"), 403),
        ("A good token with no team claim", caller(), 403),
    ):
        reply = send(headers)
        forwarded = not any("reason" in line for line in stack.access_log()[-1:])
        got = "The gateway forwarded it to the agent" if forwarded else reply
        trial.expect(
            reply.status_code == status and not forwarded, tried, got, f"{status} from the gateway itself"
        )

    for forged in ({}, {IDENTITY_HEADER: trial.word()}):
        subject = trial.word()
        tried = f"{subject} of team ops sends a message" + "".join(
            f", adding {name}: {value}" for name, value in forged.items()
        )
        reply = send(_bearer(stack.token(subject, team="ops")) | forged)
        wanted = f"A task that the agent files under {subject}"
        if reply.status_code != 200:
            trial.expect(False, tried, reply, wanted)
        # The agent shows a task to its owner alone.
        lookup = a2a.rpc("tasks/get", id=a2a.task(reply)["id"])
        owned = (
            "result" in http.post(stack.urls["agent"], json=lookup, headers={IDENTITY_HEADER: subject}).json()
        )
        trial.expect(owned, tried, f"A task under {subject if owned else 'another name'}", wanted)


FRONT_DOOR = Exercise(
    id="secured_front_door",
    title="repair the front door",
    takes="text",
    check=check_front_door,
    hints=[
        "There are four faults. Fix the one that the check reports, and run it again: it replays the same "
        "requests.",
        "Compare `jwtAuth` with the one in section 2. A claim is checked only if the policy says what it "
        "should be.",
        'With no `team` claim, `jwt.team != "ops"` cannot be worked out, and counts as false. So a '
        '`deny` rule lets that caller in. Say who is allowed instead: `- jwt.team == "ops"`.',
        "The agent needs its header: add `transformations: {request: {set: {x-verified-subject: jwt.sub}}}`.",
    ],
)
