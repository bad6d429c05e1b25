"""The `mcp` backend: several servers shown as one, each tool listed and called only if the rules allow."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar, cast

from stack.gateway.backends import mcp_wire as wire
from stack.gateway.backends.mcp_settings import McpSettings
from stack.gateway.backends.mcp_target import McpTarget, TargetError
from stack.gateway.exchange import Exchange, ProxyError, Response, Runtime
from stack.gateway.policies.mcp_authorization import McpRules
from stack.support.json_input import Json, dig

T = TypeVar("T")

# For each method: what the rules call the thing, the key that names it, and for a list the key that holds it.
_LISTS = {
    "tools/list": ("tool", "name", "tools"),
    "prompts/list": ("prompt", "name", "prompts"),
    "resources/list": ("resource", "uri", "resources"),
    "resources/templates/list": ("resource", "uriTemplate", "resourceTemplates"),
}
_USES = {
    "tools/call": ("tool", "name"),
    "prompts/get": ("prompt", "name"),
    "resources/read": ("resource", "uri"),
    "resources/subscribe": ("resource", "uri"),
    "resources/unsubscribe": ("resource", "uri"),
}


class McpBackend:
    def __init__(self, name: str, settings: McpSettings, rules: McpRules | None, runtime: Runtime) -> None:
        self._name = name
        self._settings = settings
        self._rules = rules or McpRules(rules=[])
        self._runtime = runtime
        self._addresses = {target.name: target.mcp.host for target in settings.targets}
        self._federated = len(self._addresses) > 1
        self._prefixed = settings.prefix_mode == "always" or (
            settings.prefix_mode == "conditional" and self._federated
        )
        self._stateful = settings.stateful_mode == "stateful"

    async def __call__(self, exchange: Exchange) -> Response:
        exchange.protocol = "mcp"
        began = time.time_ns()
        try:
            return await (
                self._post(exchange) if exchange.method == "POST" else self._get_or_delete(exchange)
            )
        except TargetError as error:
            return error.reply
        finally:
            exchange.mcp_times = began, time.time_ns()

    async def _get_or_delete(self, exchange: Exchange) -> Response:
        if self._stateful and not wire.is_sessionless(exchange):
            if exchange.method == "DELETE":
                await asyncio.gather(
                    *(target.close_session() for target in self._targets(exchange, resume=True))
                )
                return Response(202)
            if exchange.method == "GET" and not self._federated:
                return await self._targets(exchange, resume=True)[0].relay(None, "GET")
        raise wire.refusal(405, "method not allowed")

    async def _post(self, exchange: Exchange) -> Response:
        message = await wire.read_message(exchange)
        method = exchange.log["mcp.method.name"] = message.get("method")
        if wire.is_sessionless(exchange):
            return await self._dispatch(exchange, message, self._targets(exchange))
        if self._stateful:
            return await self._dispatch(
                exchange, message, self._targets(exchange, resume=method != "initialize")
            )
        if "id" not in message or method is None:
            return Response(202)
        # Stateless: the client keeps no session, so each request gets one of its own.
        targets = self._targets(exchange)
        try:
            if method != "initialize":
                opened = await self._each(targets, lambda target: target.open_own_session(message["id"]))
                targets = [target for target, _ in opened]
            reply = await self._dispatch(exchange, message, targets)
            await reply.body.read()
            return reply
        finally:
            await asyncio.gather(*(target.close_session() for target in targets))

    async def _dispatch(self, exchange: Exchange, message: Json, targets: list[McpTarget]) -> Response:
        """Only the body decides. The `Mcp-Method` and `Mcp-Name` headers can be forged by the client."""
        method = message.get("method")
        if method in _USES:
            return await self._use(exchange, message, targets)
        if method in _LISTS:
            return await self._list(exchange, message, targets)
        if method in ("initialize", "server/discover", "ping", "logging/setLevel"):
            return await self._ask_all(message, targets)
        if "id" not in message or (method is None and not self._federated):
            await self._each(targets, lambda target: target.send(message))
            return Response(202)
        if self._federated or self._rules.rules:  # The gateway cannot route it or apply rules to it.
            raise wire.rpc_error(400, message, wire.METHOD_NOT_FOUND, f"unsupported method: {method}")
        return await targets[0].relay(message)

    async def _ask_all(self, message: Json, targets: list[McpTarget]) -> Response:
        answers = await self._each(targets, lambda target: target.ask(message))
        reply = wire.result_of(
            message,
            wire.merge_results([result for _, result in answers]) if self._federated else answers[0][1],
        )
        if message["method"] == "initialize" and self._stateful:
            sessions = {target.name: target.session for target, _ in answers}
            reply.headers[wire.SESSION_HEADER] = wire.encode_session(self._name, self._addresses, sessions)
        return reply

    async def _list(self, exchange: Exchange, message: Json, targets: list[McpTarget]) -> Response:
        kind, name_key, list_key = _LISTS[message["method"]]
        exchange.log["mcp.resource.type"] = kind
        answers = await self._each(targets, lambda target: target.list_all(message, list_key))
        shown = [
            item | {name_key: self._prefix(kind, target) + name}
            for target, result in answers
            for item in result[list_key]
            if isinstance(name := item.get(name_key), str)
            and self._rules.permit_use(exchange, kind, target.name, name)
        ]
        result = answers[0][1] | {list_key: shown}
        if self._rules.rules and "cacheScope" in result:
            result["cacheScope"] = "private"  # The rules filtered this list for this caller.
        return wire.result_of(message, result)

    async def _use(self, exchange: Exchange, message: Json, targets: list[McpTarget]) -> Response:
        kind, name_key = _USES[message["method"]]
        exchange.log["mcp.resource.type"] = kind
        asked = dig(message, "params", name_key)
        if not isinstance(asked, str):
            raise wire.refusal(400, f"fail to deserialize request body: missing field `{name_key}`")
        # A denied tool gets the same answer as one that does not exist.
        unknown = wire.rpc_error(400, message, wire.INVALID_PARAMS, f"Unknown {kind}: {asked}")
        if (target := await self._owner(message, targets, asked)) is None:
            raise unknown
        name = asked.removeprefix(self._prefix(kind, target))
        exchange.variables["mcp"] = {kind: {"name": name, "target": target.name}}
        exchange.log |= {"mcp.target": target.name, "gen_ai.tool.name": name if kind == "tool" else None}
        if not self._rules.permit_use(exchange, kind, target.name, name):
            raise unknown
        target.renamed = {asked: name}
        return await target.relay(message | {"params": message["params"] | {name_key: name}})

    async def _owner(self, message: Json, targets: list[McpTarget], asked: str) -> McpTarget | None:
        kind, name_key = _USES[message["method"]]
        if self._prefix(kind, targets[0]) or not self._federated:
            return next((target for target in targets if asked.startswith(self._prefix(kind, target))), None)
        meta = dig(message, "params", "_meta")
        listing = message | {"method": f"{kind}s/list", "params": {"_meta": meta} if meta else {}}
        answers = await self._each(targets, lambda target: target.list_all(listing, f"{kind}s"))
        owners = [
            target
            for target, result in answers
            if any(item.get(name_key) == asked for item in result[f"{kind}s"])
        ]
        return owners[0] if len(owners) == 1 else None

    def _prefix(self, kind: str, target: McpTarget) -> str:
        return f"{target.name}_" if self._prefixed and kind != "resource" else ""

    def _targets(self, exchange: Exchange, *, resume: bool = False) -> list[McpTarget]:
        sessions = (
            wire.decode_session(exchange, self._name, self._addresses)
            if resume
            else dict.fromkeys(self._addresses, "")
        )
        return [
            McpTarget(name, self._addresses[name], session, exchange, self._runtime)
            for name, session in sessions.items()
        ]

    async def _each(
        self, targets: list[McpTarget], call: Callable[[McpTarget], Awaitable[T]]
    ) -> list[tuple[McpTarget, T]]:
        """Call every target at once. `failureMode` decides whether one that fails takes the rest with it."""
        outcomes = await asyncio.gather(*map(call, targets), return_exceptions=True)
        answers = [
            pair for pair in zip(targets, outcomes, strict=True) if not isinstance(pair[1], BaseException)
        ]
        for outcome in outcomes:
            skippable = (
                answers
                and self._settings.failure_mode == "failOpen"
                and isinstance(outcome, ProxyError | TargetError)
            )
            if isinstance(outcome, BaseException) and not skippable:
                raise outcome
        return cast("list[tuple[McpTarget, T]]", answers)
