"""The `webhook` prompt guard: ask another service. `failureMode` says what happens when it cannot answer."""

import asyncio
from typing import Literal

from multidict import CIMultiDict

from stack.gateway.exchange import Body, Exchange, ProxyError, Response, Runtime, dump_json
from stack.gateway.policies.guard_text import Text
from stack.gateway.schema import HostAndPort, Section
from stack.support.json_input import dig, objects

TIMEOUT_S = 10


class WebhookFailed(Exception):
    pass


class WebhookTarget(Section):
    unsupported = "service backend"
    host: HostAndPort


class WebhookGuard(Section):
    unsupported = "headers forwardHeaderMatches"
    target: WebhookTarget
    failure_mode: Literal["failClosed", "failOpen"] = "failClosed"

    async def check(
        self, phase: str, texts: list[Text], exchange: Exchange, runtime: Runtime
    ) -> tuple[str, Response | None]:
        messages = [{"role": text.role, "content": text.value} for text in texts]
        choices = [{"message": message} for message in messages]
        question = {"body": {"messages": messages} if phase == "Request" else {"choices": choices}}
        url = f"{self.target.host.origin}/{phase.lower()}"
        headers = CIMultiDict({"content-type": "application/json"})
        try:
            async with asyncio.timeout(TIMEOUT_S):
                reply = await runtime.upstream.send(exchange, "POST", url, headers, Body(dump_json(question)))
                action = dig(await reply.body.json(), "action")
        except (ProxyError, TimeoutError, ValueError):
            raise WebhookFailed from None

        match action:
            case {"body": str(body), "status_code": int(status)} if 200 <= status <= 599:
                return "Reject", Response(status, body=Body(body.encode()))
            case {"body": {"messages": edited}} if phase == "Request":
                contents = [message.get("content") for message in objects(edited)]
            case {"body": {"choices": edited}} if phase == "Response":
                contents = [dig(choice, "message", "content") for choice in objects(edited)]
            case dict() if "body" not in action:
                return "Allow", None
            case _:
                raise WebhookFailed
        if len(contents) != len(texts) or not all(isinstance(content, str) for content in contents):
            raise WebhookFailed
        for text, content in zip(texts, contents, strict=True):
            text.value = str(content)
        return "Mask", None
