"""Prometheus counters, under agentgateway's names. They last through a reload, but not a restart."""

from collections.abc import Callable, Sequence
from typing import Any

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from stack.gateway.exchange import Exchange

# Callers choose some label values, such as a model's name. Past these limits they are counted as `other`.
MAX_SERIES = 1000
MAX_LABEL_LENGTH = 200

_ROUTE = ("bind", "gateway", "listener", "route", "route_rule")
_HTTP = ("backend", "protocol", "method", "status", "reason", *_ROUTE)
_MCP = ("method", "resource_type", "server", "resource", *_ROUTE)
_MODEL = ("gen_ai_operation_name", "gen_ai_system", "gen_ai_request_model", "gen_ai_response_model", *_ROUTE)
_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 80)
_MODEL_SECONDS = [0.01 * 2**power for power in range(14)]
_TOKENS = [4**power for power in range(14)]
_TOKEN_FIELDS = {
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "input_cache_read": "gen_ai.usage.cache_read.input_tokens",
    "input_cache_write": "gen_ai.usage.cache_creation.input_tokens",
}
PriceStatus = Callable[[Sequence[str | None]], str]  # Takes the names of a call's model.

prometheus_client.disable_created_metrics()


class _Family:
    def __init__(self, metric: Counter | Histogram) -> None:
        self._metric = metric
        self._series: dict[tuple[object, ...], Any] = {}

    def __getitem__(self, labels: tuple[object, ...]) -> Any:
        if series := self._series.get(labels):
            return series
        values = ["unknown" if label is None else str(label) for label in labels]
        if len(self._series) >= MAX_SERIES or max(map(len, values)) > MAX_LABEL_LENGTH:
            return self._metric.labels(*["other"] * len(values))
        return self._series.setdefault(labels, self._metric.labels(*values))


class Metrics:
    def __init__(self, price_status: PriceStatus) -> None:
        self._price_status = price_status
        self.registry = CollectorRegistry()
        common: dict[str, Any] = {"namespace": "agentgateway", "registry": self.registry}

        def counter(name: str, meaning: str, labels: Sequence[str]) -> _Family:
            return _Family(Counter(name, meaning, labels, **common))

        def histogram(name: str, meaning: str, labels: Sequence[str], buckets: Sequence[float]) -> _Family:
            return _Family(Histogram(name, meaning, labels, buckets=buckets, **common))

        self.synchronized = Gauge("config_synchronized", "1 if the latest config was loaded", **common)
        self._requests = counter("requests", "HTTP requests", _HTTP)
        self._bytes = counter("response_bytes", "Bytes of response bodies", _HTTP)
        self._retries = counter("retries", "Tries after the first", _HTTP)
        self._duration = histogram(
            "request_duration_seconds", "Time to the end of the reply", _HTTP, _SECONDS
        )
        self._mcp = counter("mcp_requests", "MCP messages", _MCP)
        self._guards = counter("guardrail_checks", "Prompt guard runs", ("phase", "action"))
        self._model_duration = histogram(
            "gen_ai_server_request_duration", "Time of model calls", _MODEL, _MODEL_SECONDS
        )
        self._tokens = histogram(
            "gen_ai_client_token_usage", "Tokens in a call", ("gen_ai_token_type", *_MODEL), _TOKENS
        )
        self._cost = counter("gen_ai_client_cost_usd", "Dollars that priced calls cost", _MODEL)
        self._look_ups = counter("cost_catalog_lookups", "Searches for a model's price", ("status", *_MODEL))

    def count_guard(self, phase: str, action: str) -> None:
        self._guards[phase, action].inc()

    def count_request(self, exchange: Exchange, fields: dict[str, Any], seconds: float, size: int) -> None:
        get = fields.get
        route = (f"bind/{exchange.port}", fields["gateway"], exchange.listener, get("route"), None)
        http = (
            exchange.backend,
            exchange.protocol,
            exchange.method,
            get("http.status"),
            get("reason", "Upstream" if "http.status" in fields else None),
            *route,
        )
        self._requests[http].inc()
        if size and exchange.method != "HEAD":
            self._bytes[http].inc(size)
        self._duration[http].observe(seconds)
        if retries := get("retry.attempt"):
            self._retries[http].inc(retries)
        if method := get("mcp.method.name"):
            resource = get("gen_ai.tool.name") or get("gen_ai.prompt.name") or get("mcp.resource.uri")
            self._mcp[method, get("mcp.resource.type"), get("mcp.target"), resource, *route].inc()
        if (requested := get("gen_ai.request.model")) is not None and "llm" in exchange.variables:
            model = ("chat", "openai", requested or None, get("gen_ai.response.model"), *route)
            self._model_duration[model].observe(seconds)
            self._look_ups[self._price_status((get("gen_ai.response.model"), requested)), *model].inc()
            if cost := get("agw.ai.usage.cost.total"):
                self._cost[model].inc(float(cost))
            for kind, field in _TOKEN_FIELDS.items():
                if (tokens := get(field)) is not None:
                    self._tokens[kind, *model].observe(tokens)
