"""Every service that the launcher can start, with the ports that the course gives it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stack.launcher import wiring
from stack.launcher.credentials import Credentials
from stack.support.errors import StackError


@dataclass(frozen=True)
class Service:
    module: str  # Has `serve(context)`; see stack.support.service. `Stack.reset` calls its `reset` control.
    ports: dict[str, int]
    core: bool = False  # Whether it starts without being asked for by a lab or by `--with`.
    calls_gateway: bool = False  # Whether it needs the model's and the tools' URLs and credentials.
    credentials: Callable[[Credentials], dict[str, str]] | None = None  # Settings that only it gets.
    addresses: tuple[str, ...] = ()  # Settings that are written with the course's ports.


_AGENT = Service(
    "stack.agent.server", {"agent": 8080}, calls_gateway=True, addresses=("AGENT_SPECIALIST_URL",)
)
SERVICES = {
    "gateway": Service(
        "stack.gateway.server",
        {"gateway_a2a": 3001, "gateway_mcp": 3000, "gateway_llm": 4000, "metrics": 15020, "ready": 15021},
        core=True,
        credentials=lambda credentials: credentials.variables,
    ),
    "agent": replace(_AGENT, core=True),
    "tools": Service("stack.tools.server", {"tools": 8000}, core=True),
    "model": Service("stack.model.server", {"model": 11434}, core=True),
    "web": Service("stack.web.server", {"web": 8001}, core=True),
    # The course has none of the rest, so this project chose their ports.
    "replica": replace(_AGENT, ports={"replica": 8082}),
    "candidate": replace(_AGENT, ports={"candidate": 8083}),
    "changes": Service("stack.tools.changes", {"changes": 8002}),
    "screener": Service("stack.screener.server", {"screener": 8003}),
    "specialist": Service("stack.agent.specialist_server", {"specialist": 8081}, calls_gateway=True),
    "studio": Service(
        "stack.studio.server", {"studio": 8091}, calls_gateway=True, credentials=wiring.verifier
    ),
    "guard": Service("stack.guard.server", {"guard": 8092, "issuer": 8094}),
    "door": Service("stack.door.server", {"door": 8093}, addresses=("DOOR_PUBLIC_URL",)),
}

CORE = tuple(name for name, service in SERVICES.items() if service.core)
COURSE_PORTS = {key: port for service in SERVICES.values() for key, port in service.ports.items()}


def known_service(name: str) -> str:
    if name not in SERVICES:
        raise StackError(f"There is no service {name!r}. Choose from: {', '.join(SERVICES)}.")
    return name
