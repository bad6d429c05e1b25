"""POST /api/a2a/tasks. It authenticates nobody, as in the original: that is what lab 9.1 repairs."""

import json
import secrets
import string
import time
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from stack.protocols import sse
from stack.studio.manifest import DEFAULT_CAPABILITY
from stack.studio.model import StudioError, StudioModelClient
from stack.support.json_input import Json, parse_json, without_bom
from stack.support.service import Clock

MAX_BODY_BYTES = 1024 * 1024
MAX_ID_LENGTH = 256


@dataclass
class Tasks:
    model: StudioModelClient
    clock: Clock

    async def handle(self, request: web.Request) -> web.StreamResponse:
        started = time.monotonic()
        body: Json
        try:
            task = await read_object(request)
            task_id, prompt = self._task_id(task.get("taskId")), _prompt(task.get("input") or {})
            if request.query.get("stream") == "true":
                return await self._stream(request, task_id, prompt)
            output, tokens = await self.model.complete(prompt)
        except StudioError as failure:
            status, body = 500, {"taskId": "error", "status": "failed", "error": str(failure)}
        else:
            capability = task.get("capability") or DEFAULT_CAPABILITY
            result = {"output": output, "executedBy": "Agent-Studio-A2A-Runtime", "capability": capability}
            status, body = 200, {"taskId": task_id, "status": "completed", "result": result}
            body |= {} if tokens is None else {"tokensUsed": tokens}
        return web.json_response(
            body | {"durationMs": int((time.monotonic() - started) * 1000)}, status=status
        )

    async def _stream(self, request: web.Request, task_id: Any, prompt: str) -> web.StreamResponse:
        response = web.StreamResponse(headers=sse.HEADERS)
        await response.prepare(request)  # From here on the status is 200, whatever happens.
        last = "[DONE]"
        try:
            async with aclosing(self.model.stream(prompt)) as chunks:
                async for chunk in chunks:
                    await response.write(_event(json.dumps({"chunk": chunk, "taskId": task_id})))
        except StudioError as failure:
            last = json.dumps({"error": str(failure)})
        await response.write(_event(last))
        return response

    def _task_id(self, given: Any) -> Any:
        if len(str(given)) > MAX_ID_LENGTH:  # Every event of a stream repeats it.
            raise StudioError(f"taskId is over {MAX_ID_LENGTH} characters.")
        suffix = "".join(secrets.choice(string.digits + string.ascii_lowercase) for _ in range(5))
        return given or f"a2a_in_{int(self.clock.now() * 1000)}_{suffix}"


async def read_object(request: web.Request) -> Json:
    try:
        body = parse_json(without_bom(await request.read()))
    except web.HTTPRequestEntityTooLarge:
        raise StudioError(f"The body is over {MAX_BODY_BYTES} bytes.") from None
    except web.RequestPayloadError:
        raise StudioError("The body does not match its Transfer-Encoding or Content-Encoding.") from None
    except ValueError as error:
        raise StudioError(f"The body is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise StudioError("The body must be a JSON object.")
    return body


def _prompt(given: Any) -> str:
    if isinstance(given, dict) and isinstance(given.get("prompt"), str):
        return given["prompt"]
    pieces, length = [], 0
    for piece in json.JSONEncoder(indent=2, ensure_ascii=False).iterencode(given):
        pieces.append(piece)
        if (length := length + len(piece)) > MAX_BODY_BYTES:  # Indenting multiplies deeply nested input.
            raise StudioError(f"The input is over {MAX_BODY_BYTES} characters once formatted.")
    return "".join(pieces)


def _event(data: str) -> bytes:
    return f"data: {data}\n\n".encode()
