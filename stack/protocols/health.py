"""The two health checks of the course's services."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

PATHS = ("/livez", "/healthz")


def routes(draining: Callable[[], bool] = lambda: False) -> list[Route]:
    """`/livez` says that the process runs. `/healthz` says that it takes new work."""

    async def alive(_: Request) -> JSONResponse:
        return JSONResponse({"status": "alive"})

    async def ready(_: Request) -> JSONResponse:
        return JSONResponse({"status": "draining"}, 503) if draining() else JSONResponse({"status": "ready"})

    return [Route("/livez", alive), Route("/healthz", ready)]
