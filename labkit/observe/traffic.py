"""Which requests flowed between whom, joined from a client's own record and the gateway's access log."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

import httpx

from stack.launcher import SERVICES, Stack
from stack.support.errors import StackError
from stack.support.sections import every_section
from stack.support.yamlfile import load_yaml

_SERVICE_AT = {port: name for name, service in SERVICES.items() for port in service.ports.values()}


@dataclass(frozen=True)
class Hop:
    started: float
    route: tuple[str, ...]  # Caller first: ("notebook", "gateway", "agent").
    what: str
    status: int | None


@dataclass
class Traffic:
    """The lists are empty until the recording ends."""

    hops: list[Hop] = field(default_factory=list)
    log: list[dict[str, Any]] = field(default_factory=list)  # The access log's new lines.
    model_calls: list[dict[str, Any]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<{len(self.hops)} recorded requests>"


@dataclass
class _SentRequest:
    started: float
    request: httpx.Request
    status: int | None = None
    local_port: int | None = None


@contextmanager
def recording(stack: Stack, http: httpx.Client) -> Iterator[Traffic]:
    """Record what `http` sends, and everything that crosses the gateway or reaches the model."""
    sent: dict[int, _SentRequest] = {}

    def on_request(request: httpx.Request) -> None:
        sent[id(request)] = _SentRequest(stack.gateway_clock.now(), request)

    def on_response(response: httpx.Response) -> None:
        if record := sent.get(id(response.request)):
            record.status = response.status_code
            with suppress(OSError):
                record.local_port = response.extensions["network_stream"].get_extra_info("client_addr")[1]

    def model_calls() -> list[dict[str, Any]]:
        return stack.call("model", "calls") if "model" in stack.pids else []

    traffic, old_lines, old_calls = Traffic(), len(stack.access_log()), len(model_calls())
    http.event_hooks["request"].append(on_request)
    http.event_hooks["response"].append(on_response)
    try:
        yield traffic
    finally:
        http.event_hooks["request"].remove(on_request)
        http.event_hooks["response"].remove(on_response)
    traffic.log, traffic.model_calls = stack.access_log()[old_lines:], model_calls()[old_calls:]
    traffic.hops = _join(stack, list(sent.values()), traffic.log)


def _join(stack: Stack, sent: list[_SentRequest], log: list[dict[str, Any]]) -> list[Hop]:
    def service_at(port: int, otherwise: str) -> str:
        return _SERVICE_AT.get(_port(stack.with_course_ports(f"localhost:{port}")), otherwise)

    def backend(line: dict[str, Any]) -> tuple[str, ...]:
        if not _was_passed_on(line):
            return ()
        if line.get("protocol") != "mcp":
            return (service_at(_port(line["endpoint"]), line["endpoint"]),)
        # An MCP line has no endpoint. It names its target, unless the message went to all of them.
        called = {host for name, host in targets if line.get("mcp.target", name) == name}
        host = called.pop() if len(called) == 1 else "MCP servers"
        return (service_at(_port(host), host),)

    hops, unclaimed, targets = [], list(log), _mcp_targets(stack)
    for one in sent:
        url = one.request.url
        if line := next(
            (line for line in unclaimed if _port(line.get("src.addr", "")) == one.local_port), None
        ):
            unclaimed.remove(line)
            route = ("notebook", service_at(url.port or 0, "gateway"), *backend(line))
        else:
            route = ("notebook", service_at(url.port or 0, url.netloc.decode()))
        hops.append(Hop(one.started, route, _name(one.request), one.status))
    for line in unclaimed:
        # A request that a policy refused has the protocol `http`, so the listener's name counts too.
        inner = {line.get("protocol"), line.get("listener")} & {"mcp", "llm"}
        caller = "agent" if inner else "other client"
        method = line.get("mcp.method.name") or line.get("a2a.method")
        what = method or f"{line.get('http.method', '')} {line.get('http.path', '')}"
        what = f"{what} {line.get('gen_ai.tool.name', '')}".strip()
        hops.append(Hop(_started(line), (caller, "gateway", *backend(line)), what, line.get("http.status")))
    return sorted(hops, key=lambda hop: hop.started)


def _was_passed_on(line: dict[str, Any]) -> bool:
    """Whether the gateway called a backend, or tried to."""
    reason = line.get("reason")
    if line.get("protocol") == "mcp":
        return reason in (None, "Timeout") or "upstream error" in line.get("error", "")
    if line.get("protocol") == "llm" and reason not in (None, "Timeout", "UpstreamFailure"):
        # A model's line has its endpoint even if a guard or a token bucket refused the call.
        return "endpoint" in line and "gen_ai.request.model" in line and reason != "RateLimit"
    return "endpoint" in line


def _mcp_targets(stack: Stack) -> list[tuple[str, str]]:
    """The name and the address of each MCP server in the gateway's config."""
    with suppress(StackError, ValueError):
        return [
            (str(section.get("name")), urlsplit(str(section["mcp"]["host"])).netloc)
            for _, section in every_section(load_yaml(stack.config, "config"))
            if isinstance(section.get("mcp"), dict) and "host" in section["mcp"]
        ]
    return []


def _started(line: dict[str, Any]) -> float:
    # agentgateway v1.4.1 leaves out the zeros at the start of the microseconds: `.42Z` means `.000042Z`.
    second, _, microseconds = line["time"].removesuffix("Z").partition(".")
    ended = datetime.fromisoformat(f"{second}Z").timestamp() + int(microseconds) / 1e6
    return ended - float(line.get("duration", "0").removesuffix("ms")) / 1000


def _port(address: str) -> int:
    port = address.rpartition(":")[2]
    return int(port) if port.isdigit() else 0


def _name(request: httpx.Request) -> str:
    with suppress(ValueError, KeyError, TypeError, httpx.RequestNotRead):
        return str(json.loads(request.content)["method"])
    return f"{request.method} {request.url.path}"
