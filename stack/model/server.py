"""The model's HTTP side: read a request, let any script interfere, and deliver the reply."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from opentelemetry.propagate import extract
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from pydantic import ValidationError

from stack.model.calls import CallLog
from stack.model.chat import ChatExchange
from stack.model.conversation import ModelOutput, pieces
from stack.model.responses import ResponsesExchange
from stack.model.scripts import BEHAVIOURS, Scripts
from stack.model.wire import BadRequest, ModelExchange
from stack.protocols import sse
from stack.support.json_input import Json, without_bom
from stack.support.service import Context, Controls
from stack.support.serving import serve_aiohttp
from stack.support.tracing import tracing

MAX_BODY_BYTES = 8 * 1024 * 1024
FORMATS: dict[str, type[ModelExchange]] = {
    "/v1/chat/completions": ChatExchange,
    "/v1/responses": ResponsesExchange,
}


class FakeModel:
    def __init__(self, context: Context, tracer: Tracer) -> None:
        self._context = context
        self._tracer = tracer
        self._released = asyncio.Event()
        self.scripts = Scripts()
        self.calls = CallLog()

    def release(self) -> None:
        self.scripts.drop("stall", "pause_mid_stream")
        self._released.set()
        self._released = asyncio.Event()

    def reset(self) -> None:
        self.scripts.drop(*BEHAVIOURS)
        self.release()

    async def list_models(self, _: web.Request) -> web.Response:
        name = self._context.settings["LAB_MODEL"]
        model = {"id": name, "object": "model", "created": 0, "owned_by": "a2a-gateway-lab"}
        return web.json_response({"object": "list", "data": [model]})

    async def generate(self, request: web.Request) -> web.StreamResponse:
        try:
            body = without_bom(await request.read())
        except web.HTTPRequestEntityTooLarge:
            return _error(413, f"The request is over {MAX_BODY_BYTES} bytes.")
        except web.RequestPayloadError:
            return _error(400, "The body does not match its Transfer-Encoding or Content-Encoding.")
        span = self._tracer.start_span("chat", extract(request.headers), SpanKind.SERVER)
        with span, self.calls.record(request) as call:
            response = await self._answer(request, body, call)
            call["status"] = response.status
            if call["model"]:
                span.update_name(f"chat {call['model']}")
                span.set_attributes({"gen_ai.operation.name": "chat", "gen_ai.request.model": call["model"]})
            if usage := call["usage"]:
                for name in ("input_tokens", "output_tokens"):
                    span.set_attribute(f"gen_ai.usage.{name}", usage[name])
            else:
                span.set_status(StatusCode.ERROR)
            return response

    async def _answer(self, request: web.Request, body: bytes, call: Json) -> web.StreamResponse:
        try:
            exchange = FORMATS[request.path](body, self._context.clock.now())
        except ValidationError as error:
            fault = max(error.errors(), key=lambda each: len(each["loc"]))
            return _error(400, f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}")
        except BadRequest as error:
            return _error(400, str(error))
        conversation = exchange.conversation
        call |= {"model": conversation.model, "stream": conversation.stream, "tools": conversation.tools}
        call["messages"] = json.loads(body)[exchange.history_key]
        if self.scripts.take("stall", conversation) is not None:
            await self._released.wait()
        if failure := self.scripts.take("error", conversation):
            return _error(failure["status"], "The model was scripted to fail.")
        return await self._deliver(request, exchange, self.scripts.reply(conversation), call)

    async def _deliver(
        self, request: web.Request, exchange: ModelExchange, reply: ModelOutput, call: Json
    ) -> web.StreamResponse:
        conversation, released, words = exchange.conversation, self._released, pieces(reply)
        # These scripts skip tool calls, so they affect the answer however many calls come before it.
        fail, pause, drip = (
            self.scripts.take(behaviour, conversation) if isinstance(reply, str) else None
            for behaviour in ("fail_mid_stream", "pause_mid_stream", "drip")
        )
        response = web.StreamResponse(headers=sse.HEADERS)

        async def send(events: str) -> None:
            if conversation.stream:
                await response.prepare(request)
                call["status"] = response.status
                await response.write(events.encode())

        if conversation.stream or fail or pause or drip:
            await send(exchange.opening(reply))
            for sent in range(len(words) + 1):
                if pause and sent == min(pause["after_chunks"], len(words)):
                    await released.wait()
                if fail and sent == min(fail["after_chunks"], len(words)):
                    return await _drop_connection(request, response)
                if sent < len(words):
                    if drip and sent:
                        await asyncio.sleep(drip["interval_s"])
                    await send(exchange.delta(reply, words[sent]))
            await send(exchange.closing(reply))
        call["usage"] = exchange.tokens(reply)
        return response if conversation.stream else web.json_response(exchange.whole(reply))


async def _drop_connection(request: web.Request, response: web.StreamResponse) -> web.StreamResponse:
    """Close the connection with the body unfinished, as a crash would."""
    if not response.prepared:
        response.content_type = "application/json"
        await response.prepare(request)
    if request.transport:
        request.transport.close()
    return response


def _error(status: int, message: str) -> web.Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    return web.json_response({"error": error}, status=status)


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    with tracing(context) as tracer:
        model = FakeModel(context, tracer)
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/v1/models", model.list_models)
        for path in FORMATS:
            app.router.add_post(path, model.generate)
        async with serve_aiohttp(app, context.listen("model")):
            yield {
                "script": model.scripts.add,
                "release": model.release,
                "reset": model.reset,
                "calls": model.calls.all,
                "wait_for_calls": model.calls.wait_for,
            }
