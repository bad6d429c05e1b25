"""Answers the gateway's `webhook` guard. It uses word lists; a real one would ask a classifier.

It rejects a prompt that asks for a secret, and masks anything shaped like an API key in both directions.
"""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from stack.support.json_input import Json
from stack.support.service import Context, Controls
from stack.support.serving import serve_aiohttp

ASKING = {"reveal", "print", "show", "tell", "give", "send", "dump", "leak", "share"}
SECRETS = {"password", "passwords", "secret", "secrets", "credential", "credentials"}
API_KEY = re.compile(r"\bsk-[\w-]{8,}")
MAX_BYTES = 4 * 1024 * 1024  # More than the gateway lets through to a model.


def asks_for_a_secret(message: Json) -> bool:
    words = set(re.findall(r"\w+", message["content"].lower()))
    return message["role"] == "user" and bool(words & ASKING and words & SECRETS)


def decide(body: Json, messages: list[Json]) -> Json:
    if any(asks_for_a_secret(message) for message in messages):
        return {"body": "The screener refused a request for a secret.", "status_code": 403}
    masks = 0
    for message in messages:
        message["content"], count = API_KEY.subn("<API_KEY>", message["content"])
        masks += count
    return {"body": body} if masks else {}


async def screen(request: web.Request) -> web.Response:
    try:
        body = (await request.json())["body"]
        is_prompt = request.path == "/request"
        messages = body["messages"] if is_prompt else [choice["message"] for choice in body["choices"]]
        return web.json_response({"action": decide(body, messages)})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise web.HTTPBadRequest(
            text="Send the JSON of a prompt guard webhook: see docs/gateway.md."
        ) from None


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    app = web.Application(client_max_size=MAX_BYTES)
    app.add_routes([web.post("/request", screen), web.post("/response", screen)])
    async with serve_aiohttp(app, context.listen("screener")):
        yield {}
