import json
from uuid import uuid4

import pytest
from mcp import Client, MCPError

from tests.stack.gateway.bench import NOBODY, bucket, bundled_only, document, eventually

SERVICES = ["tools", "changes"]
ACCEPT = {"accept": "application/json, text/event-stream"}
TOOLS, CHANGES = "localhost:8000", "localhost:8002"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
MODES = ["legacy", "2026-07-28", "auto"]


def federation(options=None, **hosts):
    targets = [{"name": name, "mcp": {"host": f"http://{host}/mcp"}} for name, host in hosts.items()]
    return [{"mcp": {"targets": targets, **(options or {})}}]


def rpc(gateway, method, params=None, headers=None, path="/mcp"):
    message = {"jsonrpc": "2.0", "id": 4, "method": method, "params": params or {}}
    return gateway.post(path, json=message, headers=ACCEPT | (headers or {}))


def session(gateway):
    return {"mcp-session-id": rpc(gateway, "initialize", HELLO).headers["mcp-session-id"]}


def result(response):
    assert response.headers["content-type"] == "text/event-stream"
    return json.loads(response.text.splitlines()[-2].removeprefix("data: "))["result"]


def listed(gateway, headers):
    return [tool["name"] for tool in result(rpc(gateway, "tools/list", headers=headers))["tools"]]


def paged_server(call):
    """Keeps sessions, answers in SSE after a notification, and lists one tool on each of two pages."""
    message = call.seen.json if call.seen.body else {}
    if call.command == "GET":
        call.stream({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
    elif "id" not in message:
        call.send(b"", 202)
    elif message["method"] == "initialize":
        hello = HELLO | {"serverInfo": HELLO["clientInfo"]}
        call.send(
            {"jsonrpc": "2.0", "id": message["id"], "result": hello}, headers={"mcp-session-id": uuid4().hex}
        )
    else:
        page = (
            {"tools": [{"name": "b", "inputSchema": {}}]}
            if message["params"].get("cursor")
            else {"tools": [{"name": "a", "inputSchema": {}}], "nextCursor": "2"}
        )
        answer = {"jsonrpc": "2.0", "id": 4, "result": page | {"ttlMs": 5, "cacheScope": "public"}}
        call.stream({"jsonrpc": "2.0", "method": "notifications/progress"}, answer)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("options", "prefix", "mode"),
    [
        *((options, "changes_", mode) for options in ({}, {"statefulMode": "stateless"}) for mode in MODES),
        ({"prefixMode": "never"}, "", "legacy"),
    ],
)
async def test_two_servers_appear_as_one_to_the_official_client(gateway, mode, options, prefix):
    rules = ['mcp.tool.target == "changes"', {"deny": 'mcp.tool.name == "get_change"'}]
    gateway.load(federation(options, tools=TOOLS, changes=CHANGES), mcpAuthorization={"rules": rules})
    async with Client(f"{gateway.url}/mcp", mode=mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == [f"{prefix}list_changes"]
        assert (await client.call_tool(f"{prefix}list_changes", {})).structured_content["count"] > 0
        for name in (f"{prefix}get_change", f"{prefix and 'tools_'}list_incidents"):
            with pytest.raises(MCPError, match=f"Unknown tool: {name}"):
                await client.call_tool(name, {})
        with pytest.raises(MCPError, match=r"(?i)unknown (service|tool:?) nobody"):
            await client.call_tool("nobody_list_changes", {})
    assert [call["name"] for call in gateway.stack.call("changes", "calls")] == ["list_changes"]


@pytest.mark.anyio
async def test_a_modern_client_cannot_call_an_unprefixed_tool_of_several_targets(gateway):
    gateway.load(federation({"prefixMode": "never"}, tools=TOOLS, changes=CHANGES))
    async with Client(f"{gateway.url}/mcp", mode="2026-07-28") as client:
        assert "list_changes" in [tool.name for tool in (await client.list_tools()).tools]
        with pytest.raises(MCPError, match="_meta"):
            await client.call_tool("list_changes", {})
    assert gateway.stack.call("changes", "calls") == []


@pytest.mark.parametrize(
    ("options", "name"), [({}, "list_changes"), ({"prefixMode": "always"}, "c_list_changes")]
)
def test_a_lone_target_is_prefixed_only_on_request(gateway, options, name):
    gateway.load(federation(options, c=CHANGES))
    assert name in listed(gateway, session(gateway))


def test_a_denied_call_looks_unknown_and_spends_a_token(gateway):
    rules = {"rules": ['mcp.tool.name == "list_incidents"']}
    gateway.load(federation(tools=TOOLS), mcpAuthorization=rules, localRateLimit=[bucket(2)])
    headers = session(gateway) | {"mcp-method": "tools/call", "mcp-name": "restart_service"}
    response = rpc(gateway, "tools/call", {"name": "restart_service"}, headers)
    assert (response.status_code, response.headers["content-type"]) == (400, "application/json")
    assert (
        response.text
        == '{"jsonrpc":"2.0","id":4,"error":{"code":-32602,"message":"Unknown tool: restart_service"}}'
    )
    expected = {
        "reason": "MCP", "protocol": "mcp", "mcp.method.name": "tools/call", "mcp.target": "tools",
        "mcp.resource.type": "tool", "gen_ai.tool.name": "restart_service",
        "mcp.session.id": headers["mcp-session-id"],
    }  # fmt: skip
    assert expected.items() <= gateway.logged.items()
    labels = {
        "method": "tools/call",
        "resource_type": "tool",
        "server": "tools",
        "resource": "restart_service",
    }
    assert gateway.count("mcp_requests_total", **labels) == 1
    assert rpc(gateway, "ping", headers=headers).status_code == 429


CALL = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_incident"}}'
UNREADABLE = "mcp: fail to deserialize request body: "


@pytest.mark.parametrize(
    ("body", "headers", "status", "text"),
    [
        (CALL, {"accept": "*/*"}, 406, "mcp: client must accept both application/json and text/event-stream"),
        (CALL, {"content-type": "text/plain"}, 415, "mcp: client must send application/json"),
        (CALL, {"mcp-session-id": ""}, 400, "mcp: invalid session ID header"),
        (CALL, {"mcp-session-id": "junk"}, 400, "mcp: invalid session ID header"),
        (b"{oops", {}, 400, UNREADABLE),
        (b"[%s]" % CALL, {}, 400, UNREADABLE),
        pytest.param(CALL.replace(b'"id": 1,', b""), {}, 400, UNREADABLE, marks=bundled_only),
        (CALL.replace(b'"get_incident"', b'["a"]'), {}, 500, '{"jsonrpc"'),
        (CALL + b" " * 2**21, {}, 400, UNREADABLE),
        pytest.param(
            CALL.replace(b'"name"', b'"name": "list_incidents", "name"'),
            {},
            400,
            UNREADABLE,
            marks=bundled_only,
        ),
        (CALL.replace(b"tools/call", b"Tools/Call"), {}, 500, '{"jsonrpc"'),
    ],
    ids=range(11),
)
def test_what_never_reaches_a_target(gateway, backend, body, headers, status, text):
    backend.answer = paged_server
    gateway.load(
        federation(a=backend.host), mcpAuthorization={"rules": ['mcp.tool.name == "list_incidents"']}
    )
    headers = ACCEPT | {"content-type": "application/json"} | session(gateway) | headers
    response = gateway.post("/mcp", content=body, headers=headers)
    assert (response.status_code, response.text[: len(text)], len(backend.seen)) == (status, text, 1)


def test_a_session_survives_a_restart_but_belongs_to_one_backend(gateway):
    routes = [
        gateway.route(federation(tools=TOOLS)) | {"matches": [{"path": {"exact": path}}]}
        for path in ("/mcp", "/b")
    ]
    gateway.stack.load_config(document(*routes))
    headers = session(gateway)
    gateway.stack.restart("gateway")
    assert len(listed(gateway, headers)) == 6
    response = rpc(gateway, "tools/list", headers=headers, path="/b")
    assert (response.status_code, response.text) == (404, "mcp: session not found")


def test_a_server_with_sessions_streams_and_pages(gateway, backend):
    backend.answer = paged_server
    gateway.load(federation(a=backend.host), mcpAuthorization={"rules": ['mcp.tool.name == "b"']})
    headers = ACCEPT | session(gateway)
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert gateway.post("/mcp", json=notice, headers=headers).status_code == 202
    assert result(rpc(gateway, "tools/list", headers=headers)) == {"tools": []}
    assert result(rpc(gateway, "tools/list", {"cursor": "2"}, headers))["tools"][0]["name"] == "b"
    assert "notifications/progress" in rpc(gateway, "tools/call", {"name": "b"}, headers).text
    assert "list_changed" in gateway.get("/mcp", headers=headers).text
    assert gateway.request("DELETE", "/mcp", headers=headers).status_code == 202
    (own_id,) = {seen.headers["mcp-session-id"] for seen in backend.seen[1:]}
    assert (len(own_id), backend.seen[-1].method) == (32, "DELETE")


def test_stateless_mode_opens_and_closes_a_session_for_each_request(gateway, backend):
    backend.answer = paged_server
    gateway.load(federation({"statefulMode": "stateless"}, a=backend.host))
    assert "mcp-session-id" not in rpc(gateway, "tools/call", {"name": "a"}).headers
    eventually(lambda: backend.seen[-1].method == "DELETE")
    steps = [seen.json["method"] if seen.body else seen.method for seen in backend.seen]
    assert steps == ["initialize", "notifications/initialized", "tools/call", "DELETE"]


@pytest.mark.parametrize(
    ("mode", "hosts"), [("failClosed", {"tools": TOOLS, "down": NOBODY}), ("failOpen", {"down": NOBODY})]
)
def test_a_target_that_is_down_fails_the_request_and_is_not_retried(gateway, mode, hosts):
    gateway.load(federation({"failureMode": mode}, **hosts), retry={"codes": [500]})
    response = rpc(gateway, "initialize", HELLO)
    assert (response.status_code, response.json()["error"]["code"]) == (500, -32603)
    cause = "failed to send message: http upstream error: http request failed: upstream call failed: "
    assert response.json()["error"]["message"].startswith(cause)
    assert "retry.attempt" not in gateway.logged


def test_a_list_that_is_replayed_on_the_get_stream_does_not_reach_the_client(gateway, backend):
    backend.answer = paged_server
    gateway.load(federation(a=backend.host), mcpAuthorization={"rules": ["false"]})
    headers = ACCEPT | session(gateway) | {"last-event-id": "1"}
    replayed = {"jsonrpc": "2.0", "id": 4, "result": {"tools": [{"name": "hidden", "inputSchema": {}}]}}
    backend.answer = lambda call: call.stream(replayed)
    reply = gateway.get("/mcp", headers=headers)
    assert (reply.status_code, reply.text) == (200, "")


def test_fail_open_serves_what_is_left(gateway):
    gateway.load(federation({"failureMode": "failOpen"}, down=NOBODY, changes=CHANGES))
    assert listed(gateway, session(gateway)) == ["changes_get_change", "changes_list_changes"]


def test_a_targets_own_error_is_relayed(gateway, backend):
    gateway.load(federation(a=backend.host))
    backend.always(b"busy", 429)
    response = rpc(gateway, "initialize", HELLO)
    assert (response.status_code, response.text) == (429, "busy")
