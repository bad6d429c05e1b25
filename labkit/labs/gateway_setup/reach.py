"""The ways around a gateway, and the way in that a gateway opens."""

from ipaddress import ip_address

import httpx

from labkit import views
from labkit.course import Option, Sentence, Several
from labkit.labs.gateway_setup.outages import symptom
from labkit.wire import a2a, mcp
from labkit.wire.traffic import Traffic
from stack.launcher import Stack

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
            "got": symptom(reply),
            "model calls": len(traffic.model_calls),
            "log lines": len(traffic.log),
        }
        for way, (reply, traffic) in tries.items()
    )


BRAKE = Several(
    id="past_the_brake",
    prompt="The gateway has no routes. Which of these still answers the question about inventory?",
    options=_WAYS_IN,
    observe=lambda tries: [
        way for way, (reply, _) in tries.items() if reply.is_success and a2a.answer(a2a.task(reply))
    ],
    show=_show_tries,
    explanation="A gateway governs only the traffic that is sent to it. The bare agent read the shop's data "
    "and spent two model calls, with the brake on and not one line in the log. Nothing was hacked: two "
    "settings were different. To make the gateway the only way, the agent, the tools and the model must "
    "refuse everyone else, by a firewall or by a key that only the gateway has.",
)


def _addresses(stack: Stack, service: str) -> list[tuple[str, int]]:
    """Where a process really listens, as the operating system reports it."""
    import psutil

    sockets = psutil.Process(stack.pids[service]).net_connections("tcp")
    return sorted(
        (one.laddr[0], one.laddr[1]) for one in sockets if one.laddr and one.status == psutil.CONN_LISTEN
    )


def _open_to_a_stranger(replies: dict[str, httpx.Response], stack: Stack) -> list[str]:
    exposed = any(not ip_address(host).is_loopback for host, _ in _addresses(stack, "agent"))
    return [name for name, reply in replies.items() if reply.is_success] + ["raw_port"] * exposed


def _gist(name: str, reply: httpx.Response) -> str:
    if reply.is_success and name == "tools":
        return f"HTTP 200, {(mcp.tool_result(reply) or {}).get('count', 0)} lines of the service's log"
    if reply.is_success and name == "model":
        return f"HTTP 200, {reply.json()['usage']['total_tokens']} tokens of text on your bill"
    return symptom(reply)


def _show_stranger(replies: dict[str, httpx.Response], stack: Stack) -> views.View:
    listening = [
        {
            "process": name,
            "listens, in this lab, on": ", ".join(f"{host}:{port}" for host, port in _addresses(stack, name)),
        }
        for name in sorted(stack.pids)
    ]
    return (
        views.text(
            "These requests came from this machine. The config has no rule about where a request comes from."
        )
        + views.table(
            {"with no credential, to the": name, "got": _gist(name, reply)} for name, reply in replies.items()
        )
        + views.table(listening)
    )


STRANGER = Several(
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
    observe=_open_to_a_stranger,
    show=_show_stranger,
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
