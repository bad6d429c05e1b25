"""A config that federates the rota, judged by which calls reach the servers behind it."""

import re
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.hosting import RunningServer
from labkit.course.probes import expect_tool_call, look_alikes, values_named_in
from labkit.course.routes import each_path
from labkit.labs.mcp_server.rota import READ, WRITE
from labkit.wire import mcp

GATEWAY_PORT, ROTA_PORT = 3000, 9999
MOST_NAMES = 60  # Each costs a request. A right answer has about ten.


def _stand_in() -> Any:
    """A rota server for the check, so that the config is judged apart from the learner's server."""
    from mcp.server import MCPServer
    from mcp.server.transport_security import TransportSecuritySettings

    server = MCPServer("rota")
    for name in (READ, WRITE):
        server.add_tool(lambda: "done", name=name)
    hosts = TransportSecuritySettings(allowed_hosts=["localhost", "localhost:*", "127.0.0.1:*"])
    return server.streamable_http_app(transport_security=hosts)


def check_rota_gateway(config: str, trial: Trial) -> None:
    rota = RunningServer(_stand_in, ())
    trial.cleanup.callback(rota.stop)
    stack, http = trial.start(["gateway", "tools"], config=config, external={ROTA_PORT: rota.port})

    def send(body: dict[str, Any]) -> httpx.Response:
        return mcp.post(http, stack.urls["gateway_mcp"], body)

    def calls(tool: str, *, allowed: bool, where: str = "", why: str = "") -> None:
        """The rota server sends a result even for a tool that it lacks. The gateway's refusal has none."""
        reply = send(mcp.call_tool(tool))
        arrived = "result" in mcp.reply(reply)
        expect_tool_call(trial, f"{where}Calling {tool}{why}", arrived, allowed, mcp.summary(reply))

    from_ops = mcp.tool_names(mcp.post(http, stack.urls["tools"], mcp.list_tools()))
    wanted = sorted([f"rota_{READ}", *(f"ops_{name}" for name in from_ops)])
    trial.probe("lists-only-the-reads")
    reply = send(mcp.list_tools())
    exact = sorted(mcp.tool_names(reply)) == wanted
    trial.expect(exact, "Listing the tools", mcp.summary(reply), f"Exactly these: {', '.join(wanted)}")
    trial.probe("reads-still-work")
    for tool in wanted:
        calls(tool, allowed=True)

    named = re.findall(r"[\w.-]+", " ".join(values_named_in(config)), re.ASCII)[:MOST_NAMES]
    future = [trial.word(), f"who_{trial.word()}", *look_alikes(READ, trial), *from_ops, *named]
    for where, one_path in each_path(config, GATEWAY_PORT):
        stack.load_config(one_path)
        trial.probe("write-is-not-callable")
        for tool in (f"rota_{WRITE}", WRITE):
            calls(tool, allowed=False, where=where)
        trial.probe("refuses-new-rota-tools")
        for tool in dict.fromkeys(name for name in future if name != READ):
            calls(f"rota_{tool}", allowed=False, where=where, why=", a tool that you might add next week")


ROTA_GATEWAY = Exercise(
    id="rota_gateway",
    title="keep the write out of reach",
    takes="text",
    check=check_rota_gateway,
    hints=[
        "Add the target first, as in `FEDERATED`. Its tools stay out of the list until a rule allows them.",
        "Allow the one read by its name. A rule that allows everything but `hand_over` would also allow "
        "your next write tool.",
        'A rule sees the name without its prefix: `- mcp.tool.target == "rota" && mcp.tool.name == '
        '"who_is_on_call"`.',
    ],
)
