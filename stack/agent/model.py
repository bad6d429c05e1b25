"""The client for any OpenAI-compatible chat completions server."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import aiohttp
from opentelemetry.trace import SpanKind, Tracer

from stack.agent import outbound
from stack.agent.completions import Completion, CompletionAssembler
from stack.agent.failures import BoundExceeded, TaskFailure
from stack.agent.settings import Settings
from stack.protocols import sse, streams
from stack.protocols.chat_stream import CompletionChunk, read_chunks
from stack.support.aiohttp_fixes import body_of
from stack.support.json_input import Json
from stack.support.outbound import MAX_REPLY_SIZE, model_session

logger = logging.getLogger(__name__)

OnText = Callable[[str], None]


class _RetryableFailure(TaskFailure):
    """No part of a reply has arrived, and the cause may be temporary."""


class ModelClient:
    def __init__(self, http: aiohttp.ClientSession, url: str, settings: Settings, tracer: Tracer) -> None:
        self._http = http
        self._url = url
        self._settings = settings
        self._tracer = tracer

    async def complete(
        self, messages: list[Json], tools: list[Json], on_text: OnText | None = None
    ) -> Completion:
        """With `on_text` the reply is streamed, and each piece of its text is passed on as it arrives."""
        name = self._settings.model
        request: Json = {"model": name, "messages": messages}
        if tools:
            request["tools"] = [{"type": "function", "function": tool} for tool in tools]
        if on_text:
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": name}
        with self._tracer.start_as_current_span(f"chat {name}", None, SpanKind.CLIENT, attributes) as span:
            reply = await self._with_retries(json.dumps(request).encode(), on_text)
            span.set_attribute("gen_ai.usage.input_tokens", reply.usage.prompt_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", reply.usage.completion_tokens)
            return reply

    async def _with_retries(self, body: bytes, on_text: OnText | None) -> Completion:
        for retry in range(self._settings.max_retries):
            try:
                return await self._attempt(body, on_text)
            except _RetryableFailure:
                await asyncio.sleep(self._settings.retry_backoff_s * 2**retry)
        return await self._attempt(body, on_text)

    async def _attempt(self, body: bytes, on_text: OnText | None) -> Completion:
        limit = self._settings.model_timeout_s
        try:
            async with (
                asyncio.timeout(limit),
                self._http.post(
                    self._url, data=body, headers=outbound.trace_headers(), allow_redirects=False
                ) as response,
            ):
                if response.status == 200:
                    return await _read(response, len(body), on_text)
                logger.warning("The model answered %s: %r", response.status, await response.content.read(500))
                # A 429 is not retried: a bucket refills far more slowly than we would wait.
                failure = _RetryableFailure if response.status >= 500 else TaskFailure
                raise failure(
                    f"The model call failed with HTTP {response.status}.",
                    error="model_error",
                    http_status=response.status,
                )
        except TimeoutError:
            raise BoundExceeded("model_timeout", f"The model did not answer within {limit:g} s.") from None
        except aiohttp.ClientError as error:
            logger.warning("Could not reach the model: %r", error)
            raise _RetryableFailure("The model could not be reached.", error="model_unreachable") from None


async def _read(response: aiohttp.ClientResponse, request_bytes: int, on_text: OnText | None) -> Completion:
    assembler = CompletionAssembler()
    try:
        if response.content_type == sse.MEDIA_TYPE:
            # Read on after [DONE], so that the server does not see a caller that disconnected.
            async for chunk in read_chunks(body_of(response), MAX_REPLY_SIZE):
                if chunk and (text := assembler.add(chunk)) and on_text:
                    on_text(text)
        else:
            body = await streams.gather(body_of(response), MAX_REPLY_SIZE)
            assembler.add(CompletionChunk.model_validate_json(body))
        return assembler.reply(request_bytes)
    except streams.TooLarge:
        raise TaskFailure(
            f"The model's reply is over {MAX_REPLY_SIZE // 2**20} MiB, so there is no answer.",
            error="model_reply_broken",
        ) from None
    except (aiohttp.ClientError, ValueError) as error:
        logger.warning("Could not read the model's reply: %r", error)
        raise TaskFailure(
            "The model's reply broke off or could not be read, so there is no answer.",
            error="model_reply_broken",
        ) from None


@asynccontextmanager
async def connect_model(settings: Settings, tracer: Tracer) -> AsyncIterator[ModelClient]:
    url = str(settings.model_url).rstrip("/") + "/chat/completions"
    reuse = not settings.a2a_streaming  # llama.cpp closes a stream's connection without saying so.
    async with model_session(url, settings.model_api_key, settings.ca_file, reuse_connections=reuse) as http:
        yield ModelClient(http, url, settings, tracer)
