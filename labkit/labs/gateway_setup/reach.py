"""The ways around a gateway, and the way in that a gateway opens."""

from ipaddress import ip_address

import httpx

from labkit import views
from labkit.course import Option, Other, Sentence, Several
from labkit.labs.gateway_setup.outages import symptom
from labkit.labs.gateway_setup.sockets import Listening
from labkit.observe.traffic import Traffic
from labkit.wire import chat, mcp
from labkit.wire.replies import state_in

LOG_SEARCH = "search_service_logs"
Tries = dict[str, tuple[httpx.Response, Traffic]]

_WAYS_IN = [
    Option(
        "front",
        "The usual agent, through the gateway",
        "With no route, the gateway answers 404 by itself.",
    ),
    Option(
        "side",
        "The usual agent, at its own port 8080",
        "You got in by the side door, but this agent still goes *out* through the gateway, where its "
        "request for tools was refused.",
    ),
    Option(
        "bare",
        "A bare agent, at its own port 8080",
        "No request to or from a bare agent touches the gateway, so its config does not matter.",
    ),
]


def _show_tries(tries: Tries) -> views.View:
    labels = {way.key: way.label for way in _WAYS_IN}
    return views.table(
        {
            "asked": labels.get(way, way),
            "at": reply.request.url,
            "got": symptom(reply),
            "model calls": len(traffic.model_calls),
            "log lines": len(traffic.log),
        }
        for way, (reply, traffic) in tries.items()
    )


NO_ROUTES = Several(
    id="past_the_brake",
    prompt="The gateway has no routes. Which of these still answers the question about inventory?",
    options=_WAYS_IN,
    observe=lambda tries: [way for way, (reply, _) in tries.items() if state_in(reply) == "completed"],
    show=_show_tries,
    explanation="A gateway governs only the traffic that is sent to it. The bare agent read the shop's data "
    "and spent two model calls, with the brake on and not one line in the log. Nothing was hacked: two "
    "settings were different. To make the gateway the only way, the agent, the tools and the model must "
    "refuse everyone else, by a firewall or by a key that only the gateway has.",
)


def _agent_is_exposed(sockets: Listening) -> bool:
    return any(not ip_address(host).is_loopback for host, _ in sockets.get("agent", []))


def _worked(name: str, reply: httpx.Response, sockets: Listening) -> bool:
    match name:
        case "agent":
            return state_in(reply) == "completed"
        case "tools":
            return mcp.tool_result(reply) is not None
        case "raw_port":  # This machine can always connect. Another can only if the port is not on loopback.
            return _agent_is_exposed(sockets)
    return reply.is_success


def _open_to_the_network(replies: dict[str, httpx.Response], sockets: Listening) -> list[str] | Other:
    if "tools" in replies and replies["tools"].request.headers.get("mcp-name") != LOG_SEARCH:
        return Other(
            f"The MCP request was not a log search. It got {_summary('tools', replies['tools'], sockets)}"
        )
    return [name for name, reply in replies.items() if _worked(name, reply, sockets)]


def _summary(name: str, reply: httpx.Response, sockets: Listening) -> str:
    status = f"HTTP {reply.status_code}"
    if name == "tools" and reply.is_success:
        lines = (mcp.tool_result(reply) or {}).get("count")
        if lines is not None and reply.request.headers.get("mcp-name") == LOG_SEARCH:
            return f"{status}, {lines} lines of the service's log"
        return f"{status}, {mcp.problem(reply) or 'with a result'}"
    if name == "model" and (tokens := chat.tokens_used(reply)):
        return f"{status}, {tokens} tokens of text on your bill"
    if name == "raw_port" and not _agent_is_exposed(sockets):
        return f"{status}, but only from this machine: the port is on loopback"
    return symptom(reply)


def _show_exposure(replies: dict[str, httpx.Response], sockets: Listening) -> views.View:
    listening = [
        {"process": name, "listens, in this lab, on": ", ".join(f"{host}:{port}" for host, port in addresses)}
        for name, addresses in sockets.items()
    ]
    return (
        views.text(
            "These requests came from this machine. The lab's config does not ask where a request is from."
        )
        + views.table(
            {"with no credential, to the": name, "got": _summary(name, reply, sockets)}
            for name, reply in replies.items()
        )
        + views.table(listening)
    )


EXPOSURE = Several(
    id="stranger_on_the_wifi",
    prompt="You run the **real** agentgateway with the config that this lab began with, on a laptop with no "
    "firewall, in a café. The agent, tools and model listen on loopback. What can a stranger on that Wi-Fi "
    "do?",
    options=[
        Option("agent", "Get an answer from the agent", "The A2A listener asks nobody who they are."),
        Option(
            "raw_port",
            "Connect to the agent's own port, 8080",
            "Port 8080 is on loopback, so it does refuse other machines. The stranger has no need of it.",
        ),
        Option(
            "tools",
            "Read a service's logs with an MCP tool",
            "The MCP listener is meant for the agent, but nothing checks that the agent is who is calling.",
        ),
        Option(
            "model",
            "Send prompts of their own to the model",
            "The model does accept only local callers. The gateway is one, and it relays for anybody.",
        ),
    ],
    observe=_open_to_the_network,
    show=_show_exposure,
    explanation="Each backend is safe on loopback, and the gateway undoes that: it takes a request from "
    "anywhere and repeats it from this machine. Without authentication, adding the real gateway leaves you "
    "**more** exposed than before. Put it behind a firewall, or in a container whose ports are published on "
    "`127.0.0.1` alone, and ask for a credential on all three listeners, as lab 5.5 does.",
)

BEHIND_A_GATEWAY = Sentence(
    id="behind_a_gateway",
    prompt='A colleague says: "The readiness page is green, so the agent is safely behind the gateway." '
    "In one sentence, what would you check before you agree?",
    explanation="That a real question is answered and shows up in the log on all three listeners, that the "
    "backends refuse anyone but the gateway, and that the gateway refuses strangers. Readiness shows none "
    "of these.",
)
