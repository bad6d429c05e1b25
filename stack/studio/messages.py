"""POST /api/a2a/messages: the one endpoint where Studio itself asks who is calling."""

import uuid
from collections import Counter
from typing import Literal

import jwt
from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from stack.studio.model import StudioError, StudioModelClient
from stack.studio.tasks import read_object
from stack.support.json_input import field_problems
from stack.support.service import Clock

MESSAGES_PER_MINUTE = 30


class _Metadata(BaseModel, strict=True):
    sessionId: str | None = None
    topic: str | None = None


class _Message(BaseModel, strict=True):
    sender: str = Field(min_length=1)
    role: Literal["agent", "user", "system", "mediator"]
    content: str = Field(min_length=1)
    turn: int = Field(0, ge=0)
    metadata: _Metadata = _Metadata()


class Messages:
    def __init__(
        self, model: StudioModelClient, clock: Clock, issuer_key: jwt.PyJWK, issuer: str, audience: str
    ) -> None:
        self._model = model
        self._clock = clock
        self._issuer_key, self._issuer, self._audience = issuer_key, issuer, audience
        self._window_start = 0.0
        self._sent: Counter[str] = Counter()

    async def handle(self, request: web.Request) -> web.Response:
        if (caller := self._caller(request)) is None:
            return _refusal(401, "UNAUTHENTICATED", "Send a valid token as `Authorization: Bearer ...`.")
        if not self._admit(caller):
            return _refusal(
                429, "RATE_LIMITED", f"Each user may send {MESSAGES_PER_MINUTE} messages a minute."
            )
        try:
            message = _Message.model_validate(await read_object(request))
        except StudioError as failure:
            return _refusal(400, "BAD_REQUEST", str(failure))
        except ValidationError as error:
            return _refusal(400, "VALIDATION_ERROR", field_problems(error))
        now_ms = int(self._clock.now() * 1000)
        try:
            reply, _ = await self._model.complete(message.content)
        except StudioError as failure:
            return web.json_response(
                {"success": False, "error": str(failure), "timestamp": now_ms}, status=502
            )
        return web.json_response(
            {
                "success": True,
                "reply": reply,
                "sender": "Agent-Studio-Node",
                "turn": message.turn + 1,
                "timestamp": now_ms,
                "sessionId": message.metadata.sessionId or str(uuid.uuid4()),
            }
        )

    def _caller(self, request: web.Request) -> str | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        # Times are checked against the lab's clock, which PyJWT cannot see.
        no_time_checks: jwt.types.Options = {"verify_exp": False, "verify_iat": False, "verify_nbf": False}
        try:
            claims = jwt.decode(
                token,
                self._issuer_key,
                ["ES256"],
                no_time_checks,
                audience=self._audience,
                issuer=self._issuer,
            )
            is_current = claims.get("nbf", 0) <= self._clock.now() < claims["exp"]
        except (jwt.PyJWTError, KeyError, TypeError, UnicodeError):
            return None
        return claims.get("sub") if is_current and scheme.lower() == "bearer" else None

    def _admit(self, caller: str) -> bool:
        if self._clock.now() >= self._window_start + 60:
            self._window_start = self._clock.now()
            self._sent.clear()
        self._sent[caller] += 1
        return self._sent[caller] <= MESSAGES_PER_MINUTE


def _refusal(status: int, code: str, error: str) -> web.Response:
    return web.json_response({"success": False, "error": error, "code": code}, status=status)
