"""The `ai` backend: read a model call, choose the model, guard the text and count the tokens."""

from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from stack.gateway import sse
from stack.gateway.backends.model_apis import APIS, Completions
from stack.gateway.backends.model_stream import guarded
from stack.gateway.backends.model_usage import UsageMeter
from stack.gateway.exchange import (
    Body,
    Exchange,
    ProxyError,
    Response,
    Runtime,
    dump_json,
    media_type,
    processing_failed,
)
from stack.gateway.policies.ai import AiSettings
from stack.gateway.policies.prompt_guard import Rejected, run_guards
from stack.gateway.schema import HostAndPort, Section, UrlPath
from stack.support.json_input import parse_json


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
        exchange.protocol = "llm"
        kind = self._policy.api_of(exchange.path)
        if kind == "models":
            raise ProxyError(501, "Internal", "route 'models' is not implemented")
        if kind == "passthrough":  # No guard, no alias and no token count.
            exchange.reuse_connection = False  # It may be a stream: see below.
            return await self._send(exchange, self._settings.path_override or exchange.path, exchange.body)

        api = APIS[kind]
        request = await _parse(exchange, api)
        model = self._settings.provider.open_ai.model or request.get("model")
        if not model:
            raise processing_failed("missing field: model not specified")
        request["model"] = self._policy.resolve(model)  # An alias sees the override, not the client's choice.
        api.ask_for_usage(request)
        # llama.cpp promises to keep a stream's connection and then closes it, which fails the next call.
        exchange.reuse_connection = not request.get("stream")
        if self._guards.request:
            await run_guards(self._guards.request, "Request", api.prompt(request), exchange, self._runtime)
        meter = UsageMeter(exchange, api, request, self._runtime, estimate=self._settings.tokenize)

        prefix = self._settings.path_prefix
        path = self._settings.path_override or (prefix.rstrip("/") + api.path if prefix else exchange.path)
        reply = await self._send(exchange, path, Body(dump_json(request)))
        if not 200 <= reply.status < 300:
            return reply
        if media_type(reply.headers) == sse.MEDIA_TYPE:
            reply.replace_body(Body(rest=self._stream(reply.body, exchange, api, meter)))
            return reply
        return await self._whole(reply, exchange, api, meter)

    async def _send(self, exchange: Exchange, path: str, body: Body) -> Response:
        headers, upstream = exchange.headers.copy(), self._runtime.upstream
        headers.popall("accept-encoding", None)  # The reply has to be readable here.
        target = exchange.with_query(path)
        if not (base_url := self._settings.base_url):
            return await upstream.forward(
                exchange, self._settings.host_override, exchange.method, target, headers, body
            )
        exchange.log["endpoint"] = urlsplit(base_url).netloc.rpartition("@")[2]
        url = base_url.rstrip("/") + (target.removeprefix("/v1") if target.startswith("/v1/") else target)
        return await upstream.send(exchange, exchange.method, url, headers, body)

    async def _whole(
        self, reply: Response, exchange: Exchange, api: Completions, meter: UsageMeter
    ) -> Response:
        try:
            response = await reply.body.json()
        except ValueError as error:
            raise processing_failed(f"failed to parse response: {error}") from None
        if guards := self._guards.response:
            try:
                if await run_guards(guards, "Response", api.answer(response), exchange, self._runtime):
                    reply.replace_body(Body(dump_json(response)))
            except Rejected as rejected:
                return rejected.reply  # The model did the work, yet no bucket is charged for it.
        meter.read(response)
        return reply

    async def _stream(
        self, body: Body, exchange: Exchange, api: Completions, meter: UsageMeter
    ) -> AsyncIterator[bytes]:
        frames = sse.frames(body)
        if self._guards.response and self._guards.streaming == "Enabled":
            frames = guarded(frames, self._guards.response, api, exchange, self._runtime)
        async for frame in frames:
            meter.read(api.summary(sse.json_in(frame)))
            yield frame


async def _parse(exchange: Exchange, api: Completions) -> dict[str, Any]:
    if (content := await exchange.body.read()) is None:
        raise processing_failed("request was too large")
    try:
        request = parse_json(content)
        if not isinstance(request, dict):
            raise ValueError("invalid type, expected an object")
        if not isinstance(request.get("model"), str | None) or not isinstance(
            request.get("stream"), bool | None
        ):
            raise ValueError("invalid type, expected a string for `model` and a boolean for `stream`")
        api.check(request)
    except ValueError as error:
        raise processing_failed(f"failed to parse request: {error}") from None
    return request
