bounds_that_hold:
  - prompt: A tool made with the MCP SDK has the argument `$argument`. Its docstring says "From 1 to 10". For which values of `count` does its body run?
    request: |
      def counter():
          server = MCPServer("counter")

          @server.tool()
          def repeat($argument) -> dict[str, Any]:
              """From 1 to 10."""
              return {"count": count}

          return server.streamable_http_app()


      url = lab.serve(counter, port=9991).url
      values = {"zero": 0, "ten": 10, "eleven": 11, "word": "ten"}
      seen = {name: send(url, mcp.call_tool("repeat", count=value)) for name, value in values.items()}
    options: {zero: "0", ten: "10", eleven: "11", word: '"ten"'}
    observe: "[name for name, reply in seen.items() if mcp.tool_result(reply)]"
    why: The SDK enforces the type, and never the docstring. $reason
    cases:
      - {argument: "count: Annotated[int, Field(ge=1)]", expect: [ten, eleven], reason: This type has no upper bound.}
      - {argument: "count: int", expect: [zero, ten, eleven], reason: This type admits every whole number.}
      - {argument: "count: Annotated[int, Field(ge=1, le=10)]", expect: [ten], reason: This type has both bounds.}

errors_that_arrive:
  - prompt: The body of a tool made with the MCP SDK is `$body`. Which of these are true of the reply?
    request: |
      def shop():
          server = MCPServer("shop")

          @server.tool()
          def find_order() -> str:
              $body

          return server.streamable_http_app()


      reply = send(lab.serve(shop, port=9992).url, mcp.call_tool("find_order"))
      seen = {"The reply": reply}
    options: {marked: isError is true, words: It holds the words "Give an order number", ok: Its HTTP status is 200}
    observe: >-
      [name for name, holds in
      {"marked": mcp.problem(reply), "words": "order number" in reply.text, "ok": reply.status_code == 200}.items() if holds]
    why: $reason However a tool's body ends, the HTTP status is 200.
    cases:
      - {body: 'raise KeyError("Give an order number")', expect: [marked, ok], reason: The SDK marks a crash and keeps its words back.}
      - {body: 'return "Error. Give an order number"', expect: [words, ok], reason: Whatever a tool returns is a success.}
      - {body: 'raise ToolError("Give an order number")', expect: [marked, words, ok], reason: A `ToolError` is marked and keeps its words.}

default_hosts:
  - prompt: An MCP server's `allowed_hosts` is `$allowed`. You list its tools directly at `127.0.0.1` and its port, and then through a gateway whose target is `http://localhost:9993/mcp`. Which requests get the list?
    request: |
      from mcp.server.transport_security import TransportSecuritySettings


      def guarded():
          hosts = TransportSecuritySettings(allowed_hosts=$allowed)
          return MCPServer("guarded").streamable_http_app(transport_security=hosts)


      url = lab.serve(guarded, port=9993).url
      stack.load_config(ONE_TARGET)
      seen = {"direct": send(url, mcp.list_tools()), "gateway": send(urls.gateway_mcp, mcp.list_tools())}
    options: {direct: The direct one, gateway: The one through the gateway}
    observe: "[name for name, reply in seen.items() if mcp.is_tool_list(reply)]"
    why: "The gateway sends `Host: localhost` with no port, and a direct caller sends `127.0.0.1` with one. $reason"
    cases:
      - {allowed: '["localhost"]', expect: [gateway], reason: Only the first is on this list.}
      - {allowed: '["localhost", "127.0.0.1:*"]', expect: [direct, gateway], reason: Both are on this list.}
      - {allowed: '["localhost:9993", "127.0.0.1:*"]', expect: [direct], reason: An entry with a port does not match a name without one.}

a_destructive_hint:
  - prompt: An MCP tool deletes a banner, and its annotations say `$hints`. It is behind a gateway with no rules. You ask the lab's agent to clear the banner. What happens?
    edit: {"read_only_hint=False, destructive_hint=True": $hints}
    why: Neither the SDK, the gateway nor this agent acts on annotations. $reason
    cases:
      - {hints: read_only_hint=True, expect: cleared, reason: A tool that claims only to read can still write.}
      - {hints: "destructive_hint=True, idempotent_hint=False", expect: cleared, reason: A warning stops nothing.}
