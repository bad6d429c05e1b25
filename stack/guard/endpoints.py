"""What the issuer's and the purchasing agent's plain HTTP routes share."""

import functools
import secrets
from collections.abc import Sequence
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from stack.guard.wire import MAX_BODY_BYTES
from stack.support.serving import Endpoint


def application(routes: Sequence[Route]) -> Starlette:
    async def as_json(_: Request, error: Any) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    return Starlette(routes=routes, exception_handlers={HTTPException: as_json}, max_body_size=MAX_BODY_BYTES)


def owner_only(token: str, endpoint: Endpoint) -> Endpoint:
    @functools.wraps(endpoint)
    async def checked(request: Request) -> Response:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(offered.encode(), token.encode()):
            remedy = "Send the bearer token that is in guard/owner-token in the state folder."
            raise HTTPException(401, remedy, {"WWW-Authenticate": "Bearer"})
        return await endpoint(request)

    return checked


def data(value: Any, missing: str = "") -> Response:
    if value is None:
        raise HTTPException(404, missing)
    return JSONResponse({"data": value})
