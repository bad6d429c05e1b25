"""Everything that one request shows of a gateway, without what changes from run to run."""

import json
import re
from collections import Counter
from functools import cache

import httpx
from prometheus_client.parser import text_string_to_metric_families

from stack.launcher import ConfigError
from tests.stack.gateway.bench import document

BACKEND_PORTS = 9001  # In an observation, the test's first backend has this port and the next has 9002.
_OWN_HEADERS = {"date", "connection", "transfer-encoding"}  # Each HTTP library writes these in its own way.
_TIMES = {"time", "duration", "src.addr"}
_COUNTERS = re.compile(
    "agentgateway_((requests|retries|mcp_requests|guardrail_checks)_total"
    "|gen_ai_client_token_usage_(sum|count))"
)
_LONG_BODY = 2000


def loads(gateway, config):
    try:
        gateway.stack.load_config(config)
    except ConfigError:
        return False
    return True


def load_each(gateway, routes):
    """Loads many cases at once, each under a hostname. Returns the headers that reach each."""
    named = {f"case{number}.test": route for number, route in enumerate(routes)}
    gateway.stack.load_config(document(*(route | {"hostnames": [name]} for name, route in named.items())))
    return [{"host": name} for name in named]


def observe(gateway, method="GET", path="/", *, others=(), **options):
    """Sends a request. `others` are more backends, and `options` go to httpx."""
    lines, counted = len(gateway.stack.access_log()), _counters(gateway)
    seen = glance(gateway, method, path, others=others, **options)
    log = gateway.stack.access_log()[lines:]
    evidence = {
        "log": [{key: value for key, value in line.items() if key not in _TIMES} for line in log],
        "metrics": dict(_counters(gateway) - counted),
    }
    return seen | with_fixed_ports(gateway, evidence, [gateway.backend, *others])


def glance(gateway, method="GET", path="/", *, others=(), **options):
    """Like `observe`, but quicker: without the log and the counters."""
    backends = [gateway.backend, *others]
    arrived = [len(backend.seen) for backend in backends]
    try:
        reply = gateway.request(method, path, **options)
        seen = {"status": reply.status_code} | _message(reply.headers.multi_items(), reply.content)
    except httpx.TransportError as error:
        seen = {"failed": type(error).__name__}
    seen["forwarded"] = [
        {"to": number, "line": f"{one.method} {one.path}"} | _message(one.headers.items(), one.body)
        for number, (backend, before) in enumerate(zip(backends, arrived, strict=True))
        for one in backend.seen[before:]
    ]
    return with_fixed_ports(gateway, seen, backends)


def with_fixed_ports(gateway, value, backends):
    ports = {str(real): port for port, real in gateway.stack.ports.actual.items()}
    ports |= {str(backend.server_port): BACKEND_PORTS + number for number, backend in enumerate(backends)}
    text = json.dumps(value)
    return json.loads(re.sub(r"(?<=\w[:/])\d{5}\b", lambda port: str(ports.get(port[0], port[0])), text))


def _message(headers, body):
    kept = {}
    for name, value in headers:
        if name.lower() not in _OWN_HEADERS:
            kept.setdefault(name.lower(), []).append(value)
    if "user-agent" in kept:  # It holds httpx's version.
        kept["user-agent"] = [re.sub(r"(?<=python-httpx)/.*", "", value) for value in kept["user-agent"]]
    text = body.decode("utf-8", "backslashreplace")
    return {"headers": kept, "body": text if len(text) <= _LONG_BODY else f"{len(body)} bytes"}


def _counters(gateway):
    page = gateway.client.get(f"{gateway.stack.urls['metrics']}/metrics").text
    counted = Counter()
    for line in filter(_COUNTERS.match, page.splitlines()):
        series, _, value = line.rpartition(" ")
        counted[_series_name(series)] += float(value)
    return counted


@cache  # Parsing is slow, and the page gives the same series again and again.
def _series_name(series):
    (family,) = text_string_to_metric_families(f"{series} 0")
    name, labels, *_ = family.samples[0]
    known = ",".join(f"{key}={text}" for key, text in sorted(labels.items()) if text != "unknown")
    return f"{name.removeprefix('agentgateway_')}{{{known}}}"
