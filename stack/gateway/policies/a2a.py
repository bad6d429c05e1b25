"""`a2a`: point the agent card at the gateway, and log what each call was. It checks nothing."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from stack.gateway.exchange import (
    Body,
    Exchange,
    Handler,
    Response,
    Runtime,
    dump_json,
    media_type,
    processing_failed,
)
from stack.gateway.schema import Section
from stack.support.json_input import dig, objects

_CARD_PATH = re.compile(r"/\.well-known/agent(-card)?\.json\Z")


class A2aSettings(Section):
    pass


class A2a:
    def __init__(self, settings: A2aSettings, forward: Handler, runtime: Runtime) -> None:
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        exchange.protocol = "a2a"
        if exchange.method == "POST":
            return await self._call(exchange)
        reply = await self._forward(exchange)
        if exchange.method == "GET" and _CARD_PATH.search(exchange.path):
            try:
                card = await reply.body.json()
            except ValueError:
                raise processing_failed("agent card invalid JSON") from None
            rewrite_card(card, _base(exchange))
            reply.replace_body(Body(dump_json(card)))
        return reply

    async def _call(self, exchange: Exchange) -> Response:
        log = exchange.log
        log["a2a.method"] = "unknown"
        if media_type(exchange.headers) == "application/json":
            with suppress(ValueError):
                log["a2a.method"] = _only(str, dig(await exchange.body.json(), "method")) or "unknown"
        reply = await self._forward(exchange)
        if media_type(reply.headers) == "application/json":  # A stream is never looked into.
            with suppress(ValueError):
                answer = await reply.body.json()
                error, result = dig(answer, "error"), dig(answer, "result")
                outcome = "error" if error is not None else "success" if result is not None else "unknown"
                log["a2a.response.outcome"] = outcome
                log["a2a.response.error_code"] = _only(int, dig(error, "code"))
                # These two know A2A 0.3 only. In 1.0 the task is one level down, under `result.task`.
                log["a2a.result.kind"] = _only(str, dig(result, "kind"))
                log["a2a.task.state"] = _only(str, dig(result, "status", "state"))
        return reply


def rewrite_card(card: Any, base: str) -> None:
    if isinstance(card, dict) and "supportedInterfaces" in card:
        # A top-level `url` beside these is left alone, and still names the agent behind the gateway.
        if not isinstance(card["supportedInterfaces"], list):
            raise processing_failed("agent card supportedInterfaces is not an array")
        for interface in objects(card["supportedInterfaces"]):
            if isinstance(interface.get("url"), str) and re.fullmatch("[!-~]+", interface["url"]):
                with suppress(ValueError):
                    url = urlsplit(interface["url"] if "/" in interface["url"] else f"//{interface['url']}")
                    interface["url"] = base + (url.path or "/") + (f"?{url.query}" if url.query else "")
    elif isinstance(card, dict) and "url" in card:
        card["url"] = base
    else:
        raise processing_failed("agent card missing URL (no 'url' or 'supportedInterfaces' field)")


def _base(exchange: Exchange) -> str:
    """The address that the client used, without the card's own path."""
    forwarded = exchange.headers.get("x-forwarded-proto", "").partition(",")[0].strip()
    scheme = forwarded if re.fullmatch("[A-Za-z][A-Za-z0-9+.-]*", forwarded) else exchange.scheme
    return f"{scheme}://{exchange.authority}{exchange.with_query(_CARD_PATH.sub('', exchange.path))}"


def _only(kind: type, value: Any) -> Any:
    return value if isinstance(value, kind) else None
