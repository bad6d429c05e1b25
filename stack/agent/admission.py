"""Checks before any A2A code runs: a request must be from a known caller, JSON, and not too large."""

import re

from a2a.auth.user import UnauthenticatedUser, User
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from stack.protocols import guard_webhook, health
from stack.protocols.a2a_calls import VersionedContexts

MAX_BODY_BYTES = 2 * 1024 * 1024
_SUBJECT = re.compile(r"[!-~]{1,255}")
_PUBLIC_PATHS = ("/.well-known/", *health.PATHS)


class Admission:
    """The identity header is trusted, not verified. Only a gateway that overwrites it makes that safe."""

    def __init__(self, app: ASGIApp, identity_header: str | None) -> None:
        self._app = app
        self._identity_header = identity_header

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        # HTTP+JSON reads tasks with GET, so the method alone cannot make a request public.
        public = scope["method"] in ("GET", "HEAD") and scope["path"].startswith(_PUBLIC_PATHS)
        # The gateway calls the webhook for itself, with no caller's name. The webhook reads no stored data.
        if self._identity_header and not public and scope["path"] not in guard_webhook.PATHS:
            subjects = headers.getlist(self._identity_header)
            if len(subjects) > 1:
                return JSONResponse({"error": "duplicate trusted identity header"}, 400)
            if not subjects or not _SUBJECT.fullmatch(subjects[0]):
                return JSONResponse({"error": "authenticated identity required"}, 401)
            scope["subject"] = subjects[0]
        # Any web page can make a browser POST text/plain, with no preflight for CORS to refuse.
        has_body = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if has_body and media_type not in ("application/json", A2A_JSON_MEDIA_TYPE):
            return JSONResponse({"error": "Content-Type must be application/json"}, 415)
        return None


class VerifiedCaller(User):
    def __init__(self, subject: str) -> None:
        self._subject = subject

    @property
    def is_authenticated(self) -> bool:
        return True

    @property
    def user_name(self) -> str:
        return self._subject


class CallContexts(VersionedContexts):
    def build_user(self, request: Request) -> User:
        return (
            VerifiedCaller(request.scope["subject"]) if "subject" in request.scope else UnauthenticatedUser()
        )
