"""The CEL variables that only MCP and model calls have, compared with agentgateway."""

import json
import time

from tests.stack.gateway.bench import JWT, bearer, document
from tests.stack.gateway.differential.observing import load_each

SERVICES = ["tools"]
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
TOOLS = [{"mcp": {"targets": [{"name": "ops", "mcp": {"host": "http://localhost:8000/mcp"}}]}}]
MCP_RULES = [
    *(
        'mcp.tool.name == "list_incidents"',
        'mcp["tool"]["target"] == "ops"',
        "mcp != null",
        "mcp.tool != null",
    ),
    *(
        "has(mcp.tool)",
        "!has(mcp.prompt)",
        '!("resource" in mcp)',
        "mcp.prompt == null",
        "!has(mcp.prompt.name)",
    ),
    *('default(mcp.prompt.name, "a") == "a"', 'jwt.sub == "maria"', 'request.method == "POST"'),
    *('request.path == "/mcp"', 'request.pathAndQuery == "/mcp?a=1"', 'request.scheme == "http"'),
    *(
        'request.host.endsWith(".test")',
        'request.uri.endsWith(".test/mcp?a=1")',
        'source.address == "127.0.0.1"',
    ),
    *(
        'request.headers["X-Team"] == "ops"',
        'request.headers["x-set"] == "1"',
        '"authorization" in request.headers',
    ),
    *('"mcp-session-id" in request.headers', '"content-length" in request.headers', "llm == null"),
    *("response == null", 'backend.type == "mcp"', 'backend.protocol == "mcp"', "backend == null"),
]


def test_what_an_mcp_rule_sees(gateway, real):
    others = {"jwtAuth": JWT, "transformations": {"request": {"set": {"x-set": '"1"'}}}}
    routes = [gateway.route(TOOLS, mcpAuthorization={"rules": [rule]}, **others) for rule in MCP_RULES]
    token = gateway.stack.credentials.token("maria", time.time())

    def call(headers, method, params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return gateway.post("/mcp?a=1", json=message, headers=headers)

    for rule, host in zip(MCP_RULES, load_each(gateway, routes), strict=True):
        headers = host | bearer(token) | {"accept": "application/json, text/event-stream", "x-team": "ops"}
        headers["mcp-session-id"] = call(headers, "initialize", HELLO).headers["mcp-session-id"]
        listed = json.loads(call(headers, "tools/list", {}).text.rpartition("data: ")[2])["result"]["tools"]
        called = call(headers, "tools/call", {"name": "list_incidents", "arguments": {}})
        real.same(rule, ["list_incidents" in [tool["name"] for tool in listed], called.status_code])


def test_what_the_log_sees_of_a_model_call(gateway, real):
    names = [
        "provider",
        "streaming",
        "requestModel",
        "responseModel",
        "inputTokens",
        "outputTokens",
        "totalTokens",
    ]
    fields = {name: f"[has(llm.{name}), default([llm.{name}, type(llm.{name})], 0)]" for name in names}
    model = {"name": "m", "hostOverride": gateway.backend.host, "provider": {"openAI": {}}}
    gateway.stack.load_config(
        document(gateway.route([{"ai": model}]), frontendPolicies={"accessLog": {"add": fields}})
    )
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "m-1", "choices": []}
    usage = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}
    for label, answer in {"with usage": reply | {"usage": usage}, "without": reply}.items():
        gateway.backend.always(answer)
        gateway.post(
            "/v1/chat/completions", json={"model": "m", "messages": [{"role": "user", "content": "a"}]}
        )
        real.same(label, {name: gateway.logged.get(name) for name in names})
