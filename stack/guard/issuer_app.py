"""The issuer's HTTP routes. Anyone may read a bundle or poll; only the owner may change anything."""

import json
from collections import Counter
from functools import partial
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stack.guard.endpoints import application, data, owner_only
from stack.guard.issuer import Issuer
from stack.guard.request import authenticate_as_addressed
from stack.guard.verdict import Blocked
from stack.support.json_input import Json, field_problems

NO_POLICY = "The issuer has no policy for this agent."
NO_ESCALATION = "There is no such escalation."


def issuer_app(issuer: Issuer, owner_token: str) -> Starlette:
    async def bundle(request: Request) -> Response:
        return data(issuer.bundle(request.path_params["did"]), NO_POLICY)

    async def publish(request: Request) -> Response:
        try:
            return data(issuer.publish(request.path_params["did"], await _body(request)))
        except ValueError as error:
            cause = field_problems(error) if isinstance(error, ValidationError) else error
            raise HTTPException(400, f"The policy was not published: {cause}") from None

    async def escalate(request: Request) -> Response:
        try:
            signed = authenticate_as_addressed(await _body(request), issuer.clock())
        except Blocked as refusal:
            raise HTTPException(403, str(refusal)) from None
        return data(issuer.escalate(signed), NO_POLICY)

    async def pending(_: Request) -> Response:
        return data(issuer.pending())

    async def status(request: Request) -> Response:
        return data(issuer.status(request.path_params["id"]), NO_ESCALATION)

    async def resolve(request: Request, *, approve: bool) -> Response:
        changed = issuer.resolve(request.path_params["id"], approve=approve)
        escalation = issuer.status(request.path_params["id"])
        if escalation and not changed:
            raise HTTPException(409, f"This escalation is already {escalation['status']}.")
        return data(escalation, NO_ESCALATION)

    async def approval(request: Request) -> Response:
        return data(issuer.approval(request.path_params["id"]), "There is no such approval.")

    owner = partial(owner_only, owner_token)
    return application(
        [
            Route("/policy/bundle/{did}", bundle),
            Route("/policy/bundle/{did}", owner(publish), methods=["PUT"]),
            Route("/policy/escalations", escalate, methods=["POST"]),
            Route("/policy/escalations", owner(pending)),
            Route("/policy/escalations/{id}/status", status),
            Route(
                "/policy/escalations/{id}/approve", owner(partial(resolve, approve=True)), methods=["POST"]
            ),
            Route("/policy/escalations/{id}/deny", owner(partial(resolve, approve=False)), methods=["POST"]),
            Route("/policy/approvals/{id}", approval),
        ]
    )


async def _body(request: Request) -> Any:
    try:
        return json.loads(await request.body(), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise _unusable(str(error)) from None
    except (ValueError, RecursionError):
        raise _unusable("it is not text, is nested too deep or holds a huge number") from None


def _unusable(cause: str) -> HTTPException:
    return HTTPException(400, f"The body is not usable JSON: {cause}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    # JSON parsers keep the last value, which would silently drop a first list of constraints.
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise _unusable(f"the key {repeated[0]!r} appears twice in one object")
    return dict(pairs)
