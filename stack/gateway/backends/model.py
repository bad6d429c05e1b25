"""The `ai` backend: read a model call, choose the model, guard the text and count the tokens."""

import asyncio
import re
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from multidict import CIMultiDict
from pydantic import Field

from stack.gateway import sse, typed_json
from stack.gateway.backends.model_apis import APIS, Completions
from stack.gateway.backends.model_stream import guarded
from stack.gateway.backends.model_usage import UsageMeter
from stack.gateway.backends.tokenizer import count_tokens
from stack.gateway.exchange import (
    Body,
    Exchange,
    Headers,
    Response,
    Runtime,
    dump_json,
    processing_failed,
)
from stack.gateway.policies.ai import AiSettings
from stack.gateway.policies.prompt_guard import Rejected, run_guards
from stack.gateway.schema import HostAndPort, Section, UrlPath
from stack.support.json_input import Json


class OpenAi(Section):
    model: str | None = None


class Provider(Section):
    unsupported = "gemini vertex anthropic bedrock azure copilot custom"
    open_ai: OpenAi = Field(alias="openAI")


class ModelSettings(Section):
    unsupported = "policies groups"
    name: str
    provider: Provider
    host_override: HostAndPort  # Required here: without it, agentgateway calls OpenAI's own servers.
    path_override: UrlPath | None = None
    path_prefix: UrlPath | None = None
    tokenize: bool = False
    # Not a key of agentgateway's, and users cannot write it. It replaces the host and the path's `/v1`.
    base_url: str | None = Field(None, exclude=True)


class ModelBackend:
    def __init__(self, settings: ModelSettings, policy: AiSettings, runtime: Runtime) -> None:
        self._settings = settings
        self._policy = policy
        self._guards = policy.prompt_guard
        self._runtime = runtime

    async def __call__(self, exchange: Exchange) -> Response:
        host = self._settings.host_override
        exchange.log["endpoint"] = f"{host.host}:{host.port}"
        kind = self._policy.api_of(exchange.path)
        if kind == "models":
            error = dump_json({"error": "Route 'Models' not implemented"})
            return Response(501, CIMultiDict({"content-type": "application/json"}), Body(error))
        if kind == "passthrough":  # No guard, no alias and no token count.
            exchange.reuse_connection = False  # It may be a stream: see below.
            rest = re.sub("^/v1(?=/|$)", "", exchange.path)
            return await self._send(exchange, rest, exchange.headers.copy(), exchange.body)

        api = APIS[kind]
        request = await _parse(exchange, api, self._settings.provider.open_ai.model)
        request["model"] = self._policy.resolve(request["model"])  # An alias sees the provider's model.
        request = api.prepare(request)
        # llama.cpp promises to keep a stream's connection and then closes it, which fails the next call.
        exchange.reuse_connection = not request.get("stream")
        prompt, counted = api.prompt(request), None
        await run_guards(self._guards.request, "Request", prompt, exchange, self._runtime)
        if self._settings.tokenize:
            counted = await asyncio.to_thread(count_tokens, request["model"], prompt.messages())
        meter = UsageMeter(exchange, api, request, self._runtime, counted)

        headers = exchange.headers.copy()
        headers.popall("accept-encoding", None)  # The reply has to be readable here.
        reply = await self._send(exchange, api.path, headers, Body(dump_json(request)))
        _refuse_compressed(reply.headers)
        if request.get("stream") and reply.status < 300:
            meter.read(None)
            reply.headers["content-type"] = sse.MEDIA_TYPE
            reply.replace_body(Body(rest=self._stream(reply.body, exchange, api, meter)))
            return reply
        return await self._whole(reply, exchange, api, meter)

    async def _send(self, exchange: Exchange, path: str, headers: Headers, body: Body) -> Response:
        """`path` is what follows `pathPrefix`. With no prefix, the model is sent the caller's own path."""
        settings, upstream = self._settings, self._runtime.upstream
        path = settings.path_prefix.rstrip("/") + path if settings.path_prefix else exchange.path
        if not (target := settings.path_override or exchange.with_query(path)).startswith("/"):
            raise processing_failed("the model's path is empty")
        if not (base_url := settings.base_url):
            return await upstream.forward(
                exchange, settings.host_override, exchange.method, target, headers, body
            )
        exchange.log["endpoint"] = urlsplit(base_url).netloc.rpartition("@")[2]
        url = base_url.rstrip("/") + (target.removeprefix("/v1") if target.startswith("/v1/") else target)
        return await upstream.send(exchange, exchange.method, url, headers, body)

    async def _whole(
        self, reply: Response, exchange: Exchange, api: Completions, meter: UsageMeter
    ) -> Response:
        if (content := await reply.body.read()) is None:
            raise processing_failed("response was too large")
        response = None
        if reply.status < 300:  # The model's own error goes on unread.
            try:
                response = api.reply.read(typed_json.parse(content))
            except ValueError as error:
                raise processing_failed(f"failed to parse response: {error}") from None
            try:
                await run_guards(
                    self._guards.response, "Response", api.answer(response), exchange, self._runtime
                )
            except Rejected as rejected:
                del exchange.variables["llm"]  # The model's metrics leave the call out too.
                return rejected.reply  # The model did the work, yet no bucket is charged for it.
            content = dump_json(response)
        meter.read(response)
        reply.replace_body(Body(content))
        return reply

    def _stream(
        self, body: Body, exchange: Exchange, api: Completions, meter: UsageMeter
    ) -> AsyncIterator[bytes]:
        async def metered() -> AsyncIterator[bytes]:
            async for frame in sse.frames(body):
                if summary := api.summary(sse.json_in(frame)):
                    meter.read(summary)
                yield frame

        if self._guards.response and self._guards.streaming == "Enabled":
            return guarded(metered(), self._guards.response, exchange, self._runtime)
        return metered()


async def _parse(exchange: Exchange, api: Completions, pinned_model: str | None) -> Json:
    _refuse_compressed(exchange.headers)
    if (content := await exchange.body.read()) is None:
        raise processing_failed("request was too large")
    try:
        request = typed_json.parse(content)
        if pinned_model is not None:
            if not isinstance(request, dict):
                raise processing_failed("missing field: request must be an object")
            request["model"] = pinned_model
        request = api.request.read(request)
    except ValueError as error:
        raise processing_failed(f"failed to parse request: {error}") from None
    if "model" not in request:
        raise processing_failed("missing field: model not specified")
    return request


def _refuse_compressed(headers: Headers) -> None:
    if (encoding := headers.get("content-encoding", "identity")) != "identity":
        raise processing_failed(f"unsupported content encoding: {encoding}")
