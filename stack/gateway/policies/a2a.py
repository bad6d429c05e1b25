"""`a2a`: point the agent card at the gateway, and log what each call was. It checks nothing."""

import json
import re
from contextlib import suppress
from functools import reduce
from typing import Any

from stack.gateway import typed_json, uri
from stack.gateway.exchange import (
    Body,
    Exchange,
    Handler,
    Headers,
    ProxyError,
    Response,
    Runtime,
    dump_json,
    processing_failed,
)
from stack.gateway.schema import Section
from stack.support.json_input import dig, objects

_CARD_PATHS = ("/.well-known/agent.json", "/.well-known/agent-card.json")
_JSON = re.compile(r"application/json(\+[\w.+-]*)?(; *[\w.-]+=[^;]*)*;? *", re.IGNORECASE)


class A2aSettings(Section):
    pass


class A2a:
    def __init__(self, settings: A2aSettings, forward: Handler, runtime: Runtime) -> None:
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        if exchange.method == "POST":
            return await self._call(exchange)
        if exchange.method == "GET" and exchange.path.endswith(_CARD_PATHS):
            return await self._card(exchange)
        return await self._forward(exchange)

    async def _card(self, exchange: Exchange) -> Response:
        exchange.protocol = "a2a"
        reply = await self._forward(exchange)
        try:
            card = typed_json.parse(await reply.body.read() or b"")
            json.dumps(card, allow_nan=False)  # This refuses a number such as 1e999.
        except (ValueError, ProxyError):
            raise processing_failed("agent card invalid JSON") from None
        rewrite_card(card, _base(exchange))
        reply.replace_body(Body(dump_json(card)))
        return reply

    async def _call(self, exchange: Exchange) -> Response:
        exchange.protocol = "a2a"
        log = exchange.log
        log["a2a.method"] = "unknown"
        if _is_json(exchange.headers):
            if (content := await exchange.body.read()) is None:  # agentgateway loses such a body.
                raise processing_failed(f"the `a2a` policy reads at most {exchange.body.limit} bytes")
            with suppress(ValueError):
                if isinstance(method := dig(typed_json.parse(content), "method"), str):
                    log["a2a.method"] = method
        reply = await self._forward(exchange)
        if _is_json(reply.headers):  # A stream is never looked into.
            with suppress(ValueError):
                answer = await reply.body.json()
                error, result = dig(answer, "error"), dig(answer, "result")
                outcome = "error" if error is not None else "success" if result is not None else "unknown"
                log["a2a.response.outcome"] = outcome
                code = _only(int, dig(error, "code"))
                log["a2a.response.error_code"] = None if code and not -(2**63) <= code < 2**63 else code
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
            if not isinstance(address := interface.get("url"), str):
                continue
            if url := uri.parse(address):
                interface["url"] = base + url.target
            elif uri.AUTHORITY.fullmatch(address):  # A gRPC address, such as agent:50051, has no path.
                interface["url"] = base
    elif isinstance(card, dict) and "url" in card:
        card["url"] = base
    else:
        raise processing_failed("agent card missing URL (no 'url' or 'supportedInterfaces' field)")


def _base(exchange: Exchange) -> str:
    """The address that the client used, without the card's own path."""
    url = exchange.original_url or exchange.url
    forwarded = ",".join(filter(str.isascii, exchange.headers.getall("x-forwarded-proto", ())))
    scheme = next(filter(None, map(str.strip, forwarded.lower().split(","))), "")
    if re.fullmatch("[a-z0-9+.~-]{1,64}", scheme):
        url = url._replace(scheme=scheme)
    return str(url).replace(url.path, reduce(str.removesuffix, _CARD_PATHS, url.path))


def _is_json(headers: Headers) -> bool:
    """A2A 1.0's own `application/a2a+json` does not count."""
    return bool(_JSON.fullmatch(headers.get("content-type", "")))


def _only(kind: type, value: Any) -> Any:
    return value if type(value) is kind else None
