"""Which requests flowed between whom, joined from a client's own record and the gateway's access log."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import httpx

from stack.launcher import SERVICES, Stack

_SERVICE_AT = {port: name for name, service in SERVICES.items() for port in service.ports.values()}
_USUAL_BACKEND = {"a2a": "agent", "mcp": "tools", "llm": "model"}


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
        if "endpoint" in line:
            return (service_at(_port(line["endpoint"]), line["endpoint"]),)
        answered_upstream = "reason" not in line and line.get("protocol") in _USUAL_BACKEND
        return (_USUAL_BACKEND[line["protocol"]],) if answered_upstream else ()

    hops, unclaimed = [], list(log)
    for one in sent:
        url = one.request.url
        if line := next((line for line in unclaimed if _port(line["src.addr"]) == one.local_port), None):
            unclaimed.remove(line)
            route = ("notebook", service_at(url.port or 0, "gateway"), *backend(line))
        else:
            route = ("notebook", service_at(url.port or 0, url.netloc.decode()))
        hops.append(Hop(one.started, route, _name(one.request), one.status))
    for line in unclaimed:
        duration_s = float(line["duration"].removesuffix("ms")) / 1000
        started = datetime.fromisoformat(line["time"]).timestamp() - duration_s
        caller = "agent" if line.get("protocol") in ("mcp", "llm") else "other client"
        method = line.get("mcp.method.name") or line.get("a2a.method")
        what = method or f"{line['http.method']} {line['http.path']}"
        what = f"{what} {line.get('gen_ai.tool.name', '')}".strip()
        hops.append(Hop(started, (caller, "gateway", *backend(line)), what, line.get("http.status")))
    return sorted(hops, key=lambda hop: hop.started)


def _port(address: str) -> int:
    port = address.rpartition(":")[2]
    return int(port) if port.isdigit() else 0


def _name(request: httpx.Request) -> str:
    with suppress(ValueError, KeyError, TypeError, httpx.RequestNotRead):
        return str(json.loads(request.content)["method"])
    return f"{request.method} {request.url.path}"
