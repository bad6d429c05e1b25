"""The gateway's reply to an MCP request: always a stream, even when it holds one answer."""

from collections.abc import AsyncIterator, Callable

from multidict import CIMultiDict

from stack.gateway import sse
from stack.gateway.backends.mcp_errors import INTERNAL_ERROR, TargetFailed, error_for
from stack.gateway.backends.mcp_settings import McpSettings
from stack.gateway.backends.mcp_target import Events
from stack.gateway.backends.mcp_wire import META, VERSIONS, is_modern
from stack.gateway.exchange import Body, Exchange, Response
from stack.support.json_input import Json, dig

GATEWAY_INFO = {"name": "a2a-gateway-lab", "version": "1"}
Results = dict[str, Json]  # By the name of the target.
_INSTRUCTIONS = (
    "This server is a gateway to a set of mcp servers. It is responsible for routing requests to the "
    "correct server and aggregating the results."
)
# Rules may have filtered a result for one caller, and a reload may change it, so nobody may keep a copy.
_NO_CACHE = {"ttlMs": 0, "cacheScope": "private"}


def event_stream(exchange: Exchange, request: Json, events: Events) -> Response:
    async def frames() -> AsyncIterator[bytes]:
        async for event in _for_the_client(events, request, is_modern(exchange)):
            if "error" in event and event.get("id") == request["id"] and exchange.method == "POST":
                exchange.log |= {f"mcp.error.{key}": event["error"][key] for key in ("code", "message")}
            yield b"event: message\n" + sse.frame_of(event)

    headers = CIMultiDict({"content-type": sse.MEDIA_TYPE, "cache-control": "no-cache"})
    return Response(200, headers, Body(rest=frames()))


async def _for_the_client(events: Events, request: Json, modern: bool) -> Events:
    is_answered, problem = False, None
    try:
        async for event in events:
            if modern and "method" in event and "id" in event:
                problem = "gateway cannot route direct server-to-client requests; "
                problem += "return an input_required result instead"
                break
            if isinstance(event.get("result"), dict):
                event["result"] = _in_clients_version(event["result"], request["method"], modern)
            is_answered |= "method" not in event and event.get("id") == request["id"]
            yield event
    except TargetFailed as failure:
        problem = str(failure)
    if problem and not is_answered:
        yield error_for(request, INTERNAL_ERROR, problem)


def _in_clients_version(result: Json, method: str, modern: bool) -> Json:
    if method == "server/discover":
        return result | _NO_CACHE
    if not modern:
        return {key: value for key, value in result.items() if key != "resultType" and key not in _NO_CACHE}
    if not result or result.get("resultType", "complete") != "complete":
        return result
    may_be_cached = method.endswith("/list") or method == "resources/read"
    return {"resultType": "complete"} | result | (_NO_CACHE if may_be_cached else {})


async def merged(
    streams: dict[str, Events], request: Json, fails_open: bool, merge: Callable[[Results], Json] | None
) -> Events:
    """The targets' notifications, and then one answer made from all of theirs."""
    results, first_failure = {}, None
    for target, events in streams.items():
        try:
            async for event in events:
                if "method" not in event:
                    break
                yield event
            else:
                raise TargetFailed("upstream stream ended unexpectedly")
        except TargetFailed as failure:
            event = error_for(request, INTERNAL_ERROR, str(failure))
        if "result" in event:
            results[target] = event["result"]
        elif fails_open:
            first_failure = first_failure or event
        else:
            yield event
            return
    if merge and results:
        yield {"jsonrpc": "2.0", "id": request["id"], "result": merge(results)}
    elif merge and first_failure:
        yield first_failure


def incompatible(method: str) -> TargetFailed:
    return TargetFailed(f"upstream returned a result incompatible with `{method}`")


def one_server(settings: McpSettings, request: Json, results: Results) -> Json:
    """The answer to `initialize` or `server/discover`. Several targets offer only versions that all have."""
    opens = request["method"] == "initialize"
    for result in results.values():
        match result:
            case {"capabilities": dict(), "protocolVersion": str(), "serverInfo": dict()} if opens:
                pass
            case {"capabilities": dict(), "supportedVersions": list()} if not opens:
                pass
            case _:
                raise incompatible(request["method"])
    if len(settings.targets) == 1:
        return result
    changes = {"listChanged": True}
    resources = {"subscribe": True} | changes if settings.stateful_mode == "stateful" else changes
    told = (f"[{name}]\n{text}" for name, one in results.items() if (text := dig(one, "instructions")))
    common = {
        "capabilities": {"prompts": changes, "resources": resources, "tools": changes},
        "instructions": "\n\n".join([_INSTRUCTIONS, *told]),
    }
    if opens:
        lowest = min(one["protocolVersion"] for one in (request["params"], *results.values()))
        return {"protocolVersion": lowest, **common, "serverInfo": GATEWAY_INFO}
    versions = [v for v in VERSIONS if all(v in one["supportedVersions"] for one in results.values())]
    about = {f"{META}serverInfo": GATEWAY_INFO}
    return {"resultType": "complete", "supportedVersions": versions, **common, "_meta": about}
