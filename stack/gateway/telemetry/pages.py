"""The gateway's own two ports. Requests to them pass through no route, and leave no evidence."""

import prometheus_client
from aiohttp import web
from prometheus_client.openmetrics import exposition as openmetrics

from stack.gateway.telemetry.metrics import Metrics

_OPENMETRICS = "application/openmetrics-text"


async def metrics_page(metrics: Metrics, request: web.BaseRequest) -> web.Response:
    if request.rel_url.raw_path not in ("/metrics", "/stats/prometheus"):
        return web.Response(status=404)
    if _OPENMETRICS in ",".join(request.headers.getall("accept", ())).lower():
        kind = f"{_OPENMETRICS};charset=utf-8;version=1.0.0"
        return web.Response(
            body=openmetrics.generate_latest(metrics.registry), headers={"content-type": kind}
        )
    page = prometheus_client.generate_latest(metrics.registry)
    return web.Response(body=page, content_type="text/plain", charset="utf-8")


async def readiness_page(request: web.BaseRequest) -> web.Response:
    """Ready means that a config is loaded. It says nothing about the backends."""
    if request.rel_url.raw_path != "/healthz/ready":
        return web.Response(status=404)
    if request.method != "GET":
        return web.Response(status=405)
    return web.Response(body=b"ready\n", content_type="text/plain")
