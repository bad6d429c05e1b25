"""Every service that the launcher can start, with the ports that the course gives it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Service:
    module: str  # Has `serve(context)`; see stack.support.service.
    ports: dict[str, int]


SERVICES = {
    "gateway": Service(
        "stack.gateway.server",
        {"gateway_a2a": 3001, "gateway_mcp": 3000, "gateway_llm": 4000, "metrics": 15020, "ready": 15021},
    ),
    "agent": Service("stack.agent.server", {"agent": 8080}),
    "tools": Service("stack.tools.server", {"tools": 8000}),
    "model": Service("stack.model.server", {"model": 11434}),
    "web": Service("stack.web.server", {"web": 8001}),
    # The rest start only when a lab or `--with` asks. The course has none of them, so the ports are ours.
    "changes": Service("stack.tools.changes", {"changes": 8002}),
    "screener": Service("stack.screener.server", {"screener": 8003}),
    "specialist": Service("stack.agent.specialist_server", {"specialist": 8081}),
    "studio": Service("stack.studio.server", {"studio": 8091}),
    "guard": Service("stack.guard.server", {"guard": 8092, "issuer": 8094}),
    "door": Service("stack.door.server", {"door": 8093}),
}

CORE = ("gateway", "agent", "tools", "model", "web")
COURSE_PORTS = {key: port for service in SERVICES.values() for key, port in service.ports.items()}
