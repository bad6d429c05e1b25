"""The server's side of the gateway's `webhook` guard, which the screener and the agent both serve.

It rejects a prompt that asks for a secret, and masks anything shaped like an API key in both directions.
It uses word lists; a real one would ask a classifier.
"""

import re

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from stack.support.json_input import Json, parse_json, without_bom

PATHS = ("/request", "/response")
ASKING = {"reveal", "print", "show", "tell", "give", "send", "dump", "leak", "share"}
SECRETS = {"password", "passwords", "secret", "secrets", "credential", "credentials"}
API_KEY = re.compile(r"\bsk-[\w-]{8,}")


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


async def screen(request: Request) -> Response:
    content = without_bom(await request.body())
    try:
        body = parse_json(content)["body"]
        is_prompt = request.scope["path"] == "/request"
        messages = body["messages"] if is_prompt else [choice["message"] for choice in body["choices"]]
        return JSONResponse({"action": decide(body, messages)})
    except (ValueError, LookupError, TypeError, AttributeError):
        return PlainTextResponse("Send the JSON of a prompt guard webhook: see docs/gateway.md.", 400)


ROUTES = [Route(path, screen, methods=["POST"]) for path in PATHS]
