"""Several MCP servers shown as one. A tool is listed, and can be called, only if the rules allow."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar, cast

from stack.gateway.backends import mcp_replies as replies
from stack.gateway.backends.mcp_errors import INVALID_PARAMS, BadRequest, Undelivered, refusal
from stack.gateway.backends.mcp_names import is_app, public_name, split_name
from stack.gateway.backends.mcp_sessions import Session
from stack.gateway.backends.mcp_shapes import PARAMS, has_valid_params, name_key
from stack.gateway.backends.mcp_target import Events, McpTarget
from stack.gateway.backends.mcp_wire import META, is_modern
from stack.gateway.exchange import Exchange, Response, Runtime
from stack.gateway.policies.mcp_authorization import McpRules
from stack.support.json_input import Json, dig, objects

T = TypeVar("T")

# For each list: what the rules call its items, the key that holds them, and the keys that each must have.
_LISTS = {
    "tools/list": ("tool", "tools", "name", {"inputSchema"}),
    "prompts/list": ("prompt", "prompts", "name", set()),
    "resources/list": ("resource", "resources", "uri", {"name"}),
    "resources/templates/list": ("resource", "resourceTemplates", "uriTemplate", {"name"}),
}
_LOGGED_AS = {"tool": "gen_ai.tool.name", "prompt": "gen_ai.prompt.name", "resource": "mcp.resource.uri"}


class Relay:
    """Takes one client's message to the targets that it is for."""

    def __init__(self, session: Session, rules: McpRules, exchange: Exchange, runtime: Runtime) -> None:
        self._settings = session.settings
        self._rules = rules
        self._exchange = exchange
        self._fails_open = self._settings.failure_mode == "failOpen"
        self.targets = {
            one.name: McpTarget(one.name, one.mcp.host, session.target_ids, exchange, runtime)
            for one in self._settings.targets
        }

    async def send(self, message: Json) -> Response:
        if (method := message.get("method")) is None:
            self._exchange.log["mcp.session.id"] = None
            raise BadRequest("unsupported message type")
        self._exchange.log["mcp.method.name"] = method
        if "id" not in message:
            await self.each(lambda target: target.tell(message))
            return Response(202)
        if method not in PARAMS:
            raise Undelivered(f"unsupported method: {method}")
        if not has_valid_params(message):
            raise BadRequest(f"invalid params for method: {method}")
        if not is_modern(self._exchange):
            _drop_reverse_capabilities(message)
        return replies.event_stream(self._exchange, message, await self._answer(message, method))

    async def listen(self) -> Response:
        """The stream on which a server sends notifications that belong to no request."""
        if len(self.targets) > 1:
            raise refusal(405, "GET event stream is not supported by any upstream")
        streams, request = await self.each(McpTarget.listen, needs_one=True), {"id": 0, "method": ""}
        return replies.event_stream(self._exchange, request, self._merged(streams, request, None))

    async def each(
        self, call: Callable[[McpTarget], Awaitable[T]], *, needs_one: bool = False
    ) -> dict[str, T]:
        """Call every target at once. `failureMode` decides whether one that fails takes the rest with it."""
        outcomes = await asyncio.gather(*map(call, self.targets.values()), return_exceptions=True)
        failures = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        for failure in failures:
            if not (self._fails_open and isinstance(failure, Undelivered)):
                raise failure
        if needs_one and len(failures) == len(outcomes):
            raise failures[-1]
        pairs = zip(self.targets, outcomes, strict=True)
        return {name: outcome for name, outcome in pairs if not isinstance(outcome, BaseException)}

    def target(self, name: str) -> McpTarget:
        if name not in self.targets:
            raise BadRequest(f"unknown service {name}")
        return self.targets[name]

    async def _answer(self, message: Json, method: str) -> Events:
        params = message.get("params", {})
        if method in _LISTS:
            return await self._ask_all(message, partial(self._list, method))
        if method in ("initialize", "server/discover"):
            return await self._ask_all(message, partial(replies.one_server, self._settings, message))
        if method in ("ping", "logging/setLevel"):
            return await self._ask_all(message, _nothing)
        if method == "completion/complete":
            return await self._use(message, params["ref"]["type"].removeprefix("ref/"), params["ref"])
        if name_key(method) in ("name", "uri"):
            return await self._use(message, method.partition("s/")[0], params)
        if self._rules.rules or not self._settings.lone_target:  # Tasks and subscriptions are not routed.
            raise Undelivered(f"unsupported method: {method}")
        return await self.target(self._settings.lone_target).ask(message)

    async def _ask_all(self, message: Json, merge: Callable[[replies.Results], Json]) -> Events:
        streams = await self.each(lambda target: target.ask(message), needs_one=True)
        return self._merged(streams, message, merge)

    def _merged(
        self, streams: dict[str, Events], request: Json, merge: Callable[[replies.Results], Json] | None
    ) -> Events:
        renamed = {target: self._with_public_uris(target, events) for target, events in streams.items()}
        return replies.merged(renamed, request, self._fails_open, merge)

    def _list(self, method: str, results: replies.Results) -> Json:
        """Only each target's first page is shown: one cursor could not stand for several targets."""
        kind, list_key, key, other_keys = _LISTS[method]
        offered = []
        for target, result in results.items():
            items = dig(result, list_key)
            if not isinstance(items, list) or not all(
                isinstance(dig(item, key), str) and other_keys <= item.keys() for item in items
            ):
                raise replies.incompatible(method)
            offered += [(target, item) for item in items]
        if self._settings.is_unprefixed and kind != "resource":  # A name that two targets have is left out.
            times = Counter(item[key] for _, item in offered)
            offered = [(target, item) for target, item in offered if times[item[key]] == 1]
        shown = [
            self._with_public_app(target, item) | {key: public_name(self._settings, kind, target, item[key])}
            for target, item in offered
            if self._rules.permit_use(self._exchange, kind, target, item[key])
        ]
        return {list_key: shown}

    async def _use(self, message: Json, kind: str, holder: Json) -> Events:
        key = "uri" if kind == "resource" else "name"
        asked = holder[key]
        if self._settings.is_unprefixed and kind != "resource":
            target, name = await self._owner(kind, asked), asked
        else:
            target, name = split_name(self._settings, kind, asked)
        if kind == "resource":
            self.target(target)
        self._exchange.variables["mcp"] = {kind: {"name": name, "target": target}}
        self._exchange.log |= {"mcp.target": target, "mcp.resource.type": kind, _LOGGED_AS[kind]: name}
        if not self._rules.permit_use(self._exchange, kind, target, name):
            # The words hide that the tool exists.
            shown = name if kind == "resource" and message["method"] != "resources/read" else asked
            raise refusal(400, f"Unknown {kind}: {shown}", message, INVALID_PARAMS)
        holder[key] = name
        return self._with_public_uris(target, await self.target(target).ask(message))

    async def _owner(self, kind: str, name: str) -> str:
        """With no prefix to go by, every target is asked for its list before each call."""
        serves = await self.each(lambda target: target.serves(kind, name))
        owners = [target for target in serves if serves[target]]
        if len(owners) != 1:
            raise BadRequest(
                f"{kind} {name} is served by multiple targets" if owners else f"unknown {kind} {name}"
            )
        return owners[0]

    async def _with_public_uris(self, target: str, events: Events) -> Events:
        async for event in events:
            is_update = event.get("method") == "notifications/resources/updated"
            for holder in objects([event.get("params")] if is_update else dig(event, "result", "contents")):
                if isinstance(uri := holder.get("uri"), str):
                    holder["uri"] = public_name(self._settings, "resource", target, uri)
            yield event

    def _with_public_app(self, target: str, tool: Json) -> Json:
        """A tool may name the resource that displays its results. That name follows the rules too."""
        for holder, key in ((dig(tool, "_meta", "ui"), "resourceUri"), (tool.get("_meta"), "ui/resourceUri")):
            if isinstance(uri := dig(holder, key), str) and is_app(uri):
                cast("Json", holder)[key] = public_name(self._settings, "resource", target, uri)
                if not self._rules.permit_use(self._exchange, "resource", target, uri):
                    del cast("Json", holder)[key]
        return tool


def _nothing(results: replies.Results) -> Json:
    if not all(isinstance(result, dict) and result.keys() <= {"_meta"} for result in results.values()):
        raise replies.incompatible("empty-result method")
    return {}


def _drop_reverse_capabilities(message: Json) -> None:
    """With these, a server could ask the client a question, and the gateway cannot route the answer back."""
    declared = [dig(message, "params", "_meta", f"{META}clientCapabilities")]
    if message["method"] == "initialize":
        declared.append(message["params"]["capabilities"])
    for capabilities in objects(declared):
        for name in ("roots", "sampling", "elicitation"):
            capabilities.pop(name, None)
