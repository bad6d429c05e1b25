"""The `webhook` prompt guard: ask another service. `failureMode` says what happens when it cannot answer."""

import asyncio
from typing import Any, Literal

from multidict import CIMultiDict

from stack.gateway.exchange import Body, Exchange, ProxyError, Response, Runtime, dump_json, processing_failed
from stack.gateway.policies.guard_text import Message, Texts
from stack.gateway.schema import HostAndPort, Section
from stack.support.json_input import Json, dig

TIMEOUT_S = 10


class WebhookTarget(Section):
    unsupported = "service backend"
    host: HostAndPort


class WebhookGuard(Section):
    unsupported = "headers forwardHeaderMatches"
    target: WebhookTarget
    failure_mode: Literal["failClosed", "failOpen"] = "failClosed"

    async def check(
        self, phase: str, texts: Texts, exchange: Exchange, runtime: Runtime
    ) -> tuple[str, Response | None]:
        messages = texts.messages()
        body = (
            {"messages": messages}
            if phase == "Request"
            else {"choices": [{"message": one} for one in messages]}
        )
        try:
            action = await self._ask(phase, {"body": body}, exchange, runtime)
        except (ProxyError, TimeoutError, ValueError):
            if self.failure_mode == "failOpen":
                return "FailOpen", None
            raise processing_failed("prompt guard failed") from None
        try:
            return _apply(action, phase, texts)
        except ValueError:  # The webhook did answer, so `failureMode` has no say.
            raise processing_failed("prompt guard failed") from None

    async def _ask(self, phase: str, question: Json, exchange: Exchange, runtime: Runtime) -> Json:
        """The reply's own status is not looked at."""
        host = self.target.host
        headers = CIMultiDict({"content-type": "application/json", "host": f"{host.host}:{host.port}"})
        url = f"{host.origin}/{phase.lower()}"
        async with asyncio.timeout(TIMEOUT_S):
            reply = await runtime.upstream.send(exchange, "POST", url, headers, Body(dump_json(question)))
            action = dig(await reply.body.json(), "action")
        if not isinstance(action, dict) or not isinstance(action.get("reason"), str | None):
            raise ValueError("no action")
        return action


def _apply(action: Json, phase: str, texts: Texts) -> tuple[str, Response | None]:
    """An action that is not exactly a mask or a rejection is a pass, even one that has a mistake in it."""
    match action:
        case {"body": {"messages": list(masked)}} if all(map(_is_message, masked)):
            masked_phase = "Request"
        case {"body": {"choices": list(choices)}} if all(_is_message(dig(one, "message")) for one in choices):
            masked_phase, masked = "Response", [choice["message"] for choice in choices]
        case {"body": str(body), "status_code": status} if type(status) is int and 0 <= status < 2**16:
            if not 200 <= status <= 999:
                raise ValueError("no such status")
            return "Reject", Response(status, body=Body(body.encode()))
        case _:
            return "Allow", None
    if masked_phase != phase:
        raise ValueError("a mask for the other phase")
    texts.replace([Message(role=one["role"], content=one["content"]) for one in masked])
    return "Mask", None


def _is_message(value: Any) -> bool:
    match value:
        case {"role": str(), "content": str(), **others}:
            return not others
    return False
