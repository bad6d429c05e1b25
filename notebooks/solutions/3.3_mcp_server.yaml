predictions:
  bounds_that_hold: [docstring, below, described]
  errors_that_arrive: [crashes_marked, refuses_marked, refuses_advice, returns_advice]
  default_hosts: direct
  a_destructive_hint: cleared
  who_can_still_write: Anyone who reaches port 9999, so I would let only the gateway and the lead reach it.
exercises:
  first_rota: |
    from typing import Annotated, Any, Literal

    from mcp.server import MCPServer
    from pydantic import Field

    SAMPLE = {"inventory": {"primary": ["ops-admin"]}}


    def first_rota(rota=SAMPLE):
        server = MCPServer("rota")

        @server.tool()
        def who_is_on_call(
            service: Annotated[str, Field(description="A service, such as inventory")],
            level: Annotated[Literal["primary", "backup"], Field(description="Whose turn to read")] = "primary",
            days: Annotated[int, Field(ge=1, le=7, description="How many days, from today")] = 1,
        ) -> dict[str, Any]:
            """Say who is on call for a service, with one name for each day."""
            return {"on_call": rota[service][level][:days]}

        return server.streamable_http_app()
  sturdy_rota: |
    from typing import Annotated, Any, Literal

    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.server.transport_security import TransportSecuritySettings
    from pydantic import Field

    SAMPLE = {"inventory": {"primary": ["ops-admin"]}}


    def sturdy_rota(rota=SAMPLE):
        server = MCPServer("rota")

        def levels_of(service):
            if service not in rota:
                raise ToolError(f"There is no service {service}. Choose from: {', '.join(rota)}.")
            return rota[service]

        @server.tool()
        def who_is_on_call(
            service: Annotated[str, Field(description="A service, such as inventory")],
            level: Annotated[Literal["primary", "backup"], Field(description="Whose turn to read")] = "primary",
            days: Annotated[int, Field(ge=1, le=7, description="How many days, from today")] = 1,
        ) -> dict[str, Any]:
            """Say who is on call for a service, with one name for each day."""
            if level not in levels_of(service):
                raise ToolError(f"{service} has no {level}. Ask for its primary.")
            return {"on_call": rota[service][level][:days]}

        hosts = TransportSecuritySettings(allowed_hosts=["localhost", "localhost:*", "127.0.0.1:*"])
        return server.streamable_http_app(transport_security=hosts)
  writable_rota: |
    from typing import Annotated, Any, Literal

    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.server.transport_security import TransportSecuritySettings
    from mcp.types import ToolAnnotations
    from pydantic import Field

    SAMPLE = {"inventory": {"primary": ["ops-admin"]}}


    def writable_rota(rota=SAMPLE):
        server = MCPServer("rota")

        def levels_of(service):
            if service not in rota:
                raise ToolError(f"There is no service {service}. Choose from: {', '.join(rota)}.")
            return rota[service]

        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        def who_is_on_call(
            service: Annotated[str, Field(description="A service, such as inventory")],
            level: Annotated[Literal["primary", "backup"], Field(description="Whose turn to read")] = "primary",
            days: Annotated[int, Field(ge=1, le=7, description="How many days, from today")] = 1,
        ) -> dict[str, Any]:
            """Say who is on call for a service, with one name for each day."""
            if level not in levels_of(service):
                raise ToolError(f"{service} has no {level}. Ask for its primary.")
            return {"on_call": rota[service][level][:days]}

        @server.tool(annotations=ToolAnnotations(read_only_hint=False))
        def hand_over(service: str, to: str) -> str:
            """Make someone on a service's rota its primary for today."""
            people = {name for names in levels_of(service).values() for name in names}
            if to not in people:
                raise ToolError(f"{to} is not on that rota. Choose from: {', '.join(sorted(people))}.")
            rota[service]["primary"][0] = to
            return f"{to} is now on call for {service}."

        hosts = TransportSecuritySettings(allowed_hosts=["localhost", "localhost:*", "127.0.0.1:*"])
        return server.streamable_http_app(transport_security=hosts)
  rota_gateway: |
    rota_gateway = """
    gateways:
      default: {port: 3000}
    routes:
      - policies:
          mcpAuthorization:
            rules:
              - mcp.tool.target == "ops"
              - mcp.tool.target == "rota" && mcp.tool.name == "who_is_on_call"
        backends:
          - mcp:
              targets:
                - name: ops
                  mcp: {host: "http://localhost:8000/mcp"}
                - name: rota
                  mcp: {host: "http://localhost:9999/mcp"}
    """
also_right:
  first_rota:
    - |
      from enum import Enum

      from mcp.server import MCPServer
      from pydantic import Field


      class Level(str, Enum):
          primary = "primary"
          backup = "backup"


      def first_rota(rota):
          async def lookup(
              service: str = Field(description="The service"),
              level: Level = Field(Level.primary, description="The level"),
              days: int | None = Field(None, gt=0, lt=8, description="The days"),
          ):
              return {"service": service, "on_call": rota[service][level.value][: days or 1]}

          server = MCPServer("mine")
          server.add_tool(lookup, name="who_is_on_call", description="Reads the rota.")
          return server.streamable_http_app(stateless_http=True, json_response=True)
  sturdy_rota:
    - |
      from typing import Annotated, Literal

      from mcp.server import MCPServer
      from mcp.server.transport_security import TransportSecuritySettings
      from mcp.types import CallToolResult, TextContent
      from pydantic import Field


      def sturdy_rota(rota):
          server = MCPServer("rota")

          @server.tool()
          def who_is_on_call(
              service: Annotated[str, Field(min_length=1, description="The service")],
              days: Annotated[Literal[1, 2, 3, 4, 5, 6, 7], Field(description="The days")] = 1,
              level: Annotated[Literal["backup", "primary"], Field(description="The level")] = "primary",
          ):
              """Reads the rota."""
              try:
                  return {"on_call": rota[service][level][:days]}
              except KeyError:
                  advice = "Ask for the Primary" if service in rota else f"Try {list(rota)}"
                  text = TextContent(type="text", text=f"Nothing for {service!r}. {advice}")
                  return CallToolResult(content=[text], is_error=True)

          names = ["localhost", "127.0.0.1", "[::1]"]
          hosts = TransportSecuritySettings(allowed_hosts=names + [f"{name}:*" for name in names])
          return server.streamable_http_app(transport_security=hosts)
  rota_gateway:
    - |
      rota_gateway = """
      gateways: {default: {port: 3000}}
      routes:
        - matches: [{path: {exact: /mcp}}]
          policies:
            mcpAuthorization:
              rules:
                - require: mcp.tool.target != "rota" || mcp.tool.name in ["who_is_on_call"]
          backends:
            - mcp:
                failureMode: failOpen
                targets:
                  - {name: rota, mcp: {host: "http://127.0.0.1:9999/mcp"}}
                  - {name: ops, mcp: {host: "http://localhost:8000/mcp"}}
      """
mistakes:
  first_rota:
    - edit: {'"""Say who is on call for a service, with one name for each day."""': "# Says who is on call."}
      probe: describes-the-tool
      feedback: never sees a comment
    - edit: {'ge=1, le=7, description="How many days, from today"': 'description="From 1 to 7"'}
      probe: schema-of-days
      feedback: The type must say so
    - edit: {"Annotated[int,": "Annotated[float,"}
      probe: schema-of-days
      feedback: Whole numbers
    - edit: {'Literal["primary", "backup"]': str}
      probe: schema-of-level
      feedback: Only primary or backup
    - edit: {'"backup"]': '"backup", "manager"]'}
      probe: schema-of-level
      feedback: manager
    - edit: {', description="How many days, from today"': ""}
      probe: describes-each-argument
      feedback: Field(description
    - edit: {'inventory")],': 'inventory")] = "inventory",'}
      probe: only-service-is-required
      feedback: Only `service`
    - edit: {"[:days]": "[-days:]"}
      probe: reads-the-rota
      feedback: days=7
    - edit: {"rota[service][level][:days]": "list(dict.fromkeys(rota[service][level][:days]))"}
      probe: reads-the-rota
      feedback: days=7
    - edit: {"Annotated[int,": "Annotated[int | None,"}
      probe: refuses-out-of-bounds
      feedback: days=None
  sturdy_rota:
    - edit: {"raise ToolError": raise ValueError}
      probe: unknown-service
      feedback: words reach the model
    - edit: {" Choose from: {', '.join(rota)}.": ""}
      probe: unknown-service
      feedback: words reach the model
    - edit: {'raise ToolError(f"{service} has no {level}. Ask for its primary.")': 'return {"error": "Ask for primary."}'}
      probe: no-backup
      feedback: marked as an error
    - edit: {'["localhost", ': "["}
      probe: answers-the-gateway
      feedback: "Host: localhost"
    - edit: {', "localhost:*", "127.0.0.1:*"': ""}
      probe: answers-direct-callers
      feedback: HTTP 421
    - edit: {"allowed_hosts=": "enable_dns_rebinding_protection=False, allowed_hosts="}
      probe: refuses-other-hosts
      feedback: HTTP 421
  writable_rota:
    - edit: {read_only_hint=False: read_only_hint=True}
      probe: honest-hints
      feedback: hand_over
    - edit: {"levels_of(service).values()": "rota[service].values()"}
      probe: write-refuses-unknown-service
      feedback: words reach the model
    - edit: {"for names in levels_of(service).values()": 'for names in [levels_of(service)["primary"]]'}
      probe: write-refuses-outsiders
      feedback: not on that service's rota
    - edit: {"    if to not in people:": "    rota[service]['primary'][0] = to\n        if to not in people:"}
      probe: refused-write-changes-nothing
      feedback: hand-over that was refused
    - edit: {'["primary"][0] = to': '["primary"].insert(0, to)'}
      probe: changes-only-today
      feedback: only today's primary
    - edit: {'["primary"][0] = to': '["primary"] = [to if one == rota[service]["primary"][0] else one for one in rota[service]["primary"]]'}
      probe: changes-only-today
      feedback: only today's primary
    - edit:
        'rota[service]["primary"][0] = to': |-
          if rota[service].get("backup", [None])[0] == to:
                      rota[service]["backup"][0] = rota[service]["primary"][0]
                  rota[service]["primary"][0] = to
      probe: changes-only-today
      feedback: level='backup'
  rota_gateway:
    - edit: {' && mcp.tool.name == "who_is_on_call"': ""}
      probe: lists-only-the-reads
      feedback: rota_hand_over
    - edit: {'"who_is_on_call"': '"rota_who_is_on_call"'}
      probe: lists-only-the-reads
      feedback: 6 tools
    - edit: {'== "who_is_on_call"': '!= "hand_over"'}
      probe: refuses-new-rota-tools
      feedback: might add next week
    - edit: {"routes:": "routes:\n  - {matches: [{path: {pathPrefix: /lead}}], backends: [{host: 'localhost:9999'}]}"}
      probe: write-is-not-callable
      feedback: route 1
equivalent:
  first_rota:
    - &sample
      reason: The sample is only a default. The check passes a rota of its own.
      near_misses: ["key 'inventory' dropped", "key 'primary' dropped"]
  sturdy_rota: [*sample]
  writable_rota: [*sample]
  rota_gateway:
    - reason: The config names both targets, and the looser rule matches no other.
      near_misses:
        - 'routes[0].policies.mcpAuthorization.rules[0]: mcp.tool.target.startsWith("ops")'
        - 'routes[0].policies.mcpAuthorization.rules[0]: mcp.tool.target.endsWith("ops")'
        - 'routes[0].policies.mcpAuthorization.rules[0]: mcp.tool.target in ["ops", "extra"]'
        - 'routes[0].policies.mcpAuthorization.rules[1]: mcp.tool.target.startsWith("rota") && mcp.tool.name == "who_is_on_call"'
        - 'routes[0].policies.mcpAuthorization.rules[1]: mcp.tool.target.endsWith("rota") && mcp.tool.name == "who_is_on_call"'
        - 'routes[0].policies.mcpAuthorization.rules[1]: mcp.tool.target in ["rota", "extra"] && mcp.tool.name == "who_is_on_call"'
        - 'routes[0].policies.mcpAuthorization.rules + mcp.tool.target == "extra" && mcp.tool.name == "who_is_on_call"'
    - reason: The only other target is `ops`, all of whose tools are allowed.
      near_misses:
        - 'routes[0].policies.mcpAuthorization.rules[1]: true && mcp.tool.name == "who_is_on_call"'
changed:
  bounds_that_hold:
    - edit: {"Field(le=24)": "Field(ge=1, le=24)"}
      observed: "at most 5\n• page=500"
    - edit: {hours=500: hours=5}
      observed: A call with hours=5 got
  errors_that_arrive:
    - edit: {raise ValueError: raise ToolError}
      observed: "crashes: the advice is in the reply"
    - edit: {'service="warehouse"': 'name="warehouse"'}
      observed: crashes did not run
  default_hosts:
    - edit: {"localhost:9993": "127.0.0.1:9993"}
      observed: Both
    - edit: {"stack.load_config(ONE_TARGET)": ""}
      observed: Not both requests reached the server
  a_destructive_hint:
    - edit: {"Clear the banner for checkout": "What is the status of checkout?"}
      observed: was not cleared
    - edit: {"stack.load_config(BANNERS)": ""}
      observed: was not cleared
