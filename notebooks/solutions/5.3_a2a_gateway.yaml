predictions:
  card_diff: ["supportedInterfaces[].url"]
  discovery_cost: 0
  following_url: [answered]
  denied_preflight: 200_without_header
  who_can_read: [web_gateway]
  post_from_denied_origin: task
  anonymous_approval: tool_refuses
  after_gateway_restart: [finished, paused, running]
  after_agent_restart: [finished, paused]
  requests_admitted: 0
  runaway_tokens_taken: 1
  stalled_model: model_timeout
  after_the_budget: [new]
  stopping_a_task: cancel
  two_gateways: 120
  after_a_dead_stream: failed_without_text
  worth_a_hop: [refunds, database]
  first_thing_to_fix: Close the agent's own port, because it makes every gateway policy optional.
exercises:
  governed_address: |
    from urllib.parse import urlsplit


    def governed_address(card, gateway):
        offered = [interface["url"] for interface in card.get("supportedInterfaces", [])]
        offered.append(card.get("url", ""))
        # The scheme, host and port are compared whole: a prefix would match look-alikes.
        return next((address for address in offered if urlsplit(address)[:2] == urlsplit(gateway)[:2]), None)
  cors_policy: |
    cors_policy = """
    gateways:
      default:
        port: 3001
    routes:
      - policies:
          a2a: {}
          cors:
            allowOrigins: ["http://localhost:8001"]
            allowMethods: [GET, POST]
            allowHeaders: [content-type]
        backends:
          - host: localhost:8080
    """
  cors_test: |
    import httpx


    def cors_test(gateway, allowed_origin):
        def preflight(origin):
            return httpx.options(gateway, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})

        assert preflight(allowed_origin).headers.get("access-control-allow-origin") == allowed_origin
        # Only an origin that should be denied can expose a wildcard.
        assert "access-control-allow-origin" not in preflight("http://evil.invalid").headers
  desk_bounds: |
    desk_bounds = {
        # Each gateway counts for itself, so each gets half.
        "localRateLimit": {"maxTokens": 20, "tokensPerFill": 20, "fillInterval": "60s"},
        "AGENT_A2A_MAX_LLM_CALLS": 5,  # Four ask for a tool, and one gives the answer.
        "AGENT_MAX_TOKENS_PER_SESSION": 20000,
    }
mistakes:
  desk_bounds:
    - edit: {'20, "tokensPerFill": 20': '40, "tokensPerFill": 40'}
      probe: rate-refuses-one-more
      feedback: Request 21
    - edit: {'CALLS": 5': 'CALLS": 4'}
      probe: triage-finishes
      feedback: limit of 4 model calls
    - edit: {'CALLS": 5': 'CALLS": 6'}
      probe: runaway-gets-no-more
      feedback: 6 model calls
    - edit: {"20000": None}
      probe: session-stops-at-its-budget
      feedback: 20,000 tokens
  governed_address:
    - source: |
        def governed_address(card, gateway):
            return gateway
      probe: none-if-no-address-is-governed
      feedback: no address here
    - edit: {'card.get("supportedInterfaces", [])': "[]"}
      probe: reads-interfaces
      feedback: None
    - edit: {'card.get("supportedInterfaces", [])': 'card["supportedInterfaces"]'}
      probe: interfaces-may-be-missing
      feedback: KeyError
    - edit: {'card.get("url", "")': 'card["url"]'}
      probe: url-may-be-missing
      feedback: KeyError
    - edit: {'"supportedInterfaces", [])': '"supportedInterfaces", [])[:1]'}
      probe: reads-every-interface
      feedback: "50051"
    - edit: {'offered.append(card.get("url", ""))': 'offered = offered or [card.get("url", "")]'}
      probe: reads-url-beside-interfaces
      feedback: None
    - edit: {"urlsplit(address)[:2] == urlsplit(gateway)[:2]": "urlsplit(address).hostname == urlsplit(gateway).hostname"}
      probe: same-port
      feedback: no address here
    - edit: {"urlsplit(address)[:2] == urlsplit(gateway)[:2]": "address.startswith(gateway)"}
      probe: whole-port
      feedback: no address here has the gateway's scheme, host and port
    - edit: {"[:2]": ".netloc"}
      probe: same-scheme
      feedback: no address here
    - edit: {"urlsplit(address)[:2] == urlsplit(gateway)[:2]": "gateway + '/' in address + '/'"}
      probe: gateway-is-the-origin
      feedback: no address here
    - edit: {"return next((": "return list((", ", None)": ") or None"}
      probe: reads-interfaces
      feedback: "['https://"
  cors_policy:
    - edit: {'["http://localhost:8001"]': "[]"}
      probe: web-client-posts
      feedback: A page at http://localhost:8001
    - edit: {"localhost:8001": "localhost:8002"}
      probe: web-client-posts
      feedback: A page at http://localhost:8001
    - edit: {"[content-type]": "[]"}
      probe: web-client-posts
      feedback: lacks content-type
    - edit: {"- policies:": "- matches: [{method: POST}, {method: OPTIONS}]\n    policies:"}
      probe: web-client-reads-card
      feedback: agent-card.json
    - edit: {"localhost:8080": "localhost:8000"}
      probe: reaches-the-agent
      feedback: HTTP 503
    - edit: {'8001"]': '8001", "*"]'}
      probe: refuses-other-sites
      feedback: The response allows http://evil.invalid
    - edit: {'8001"]': '8001", "http://127.0.0.1:8001"]'}
      probe: refuses-other-hosts
      feedback: The response allows http://127.0.0.1:8001
    - edit: {'8001"]': '8001", "https://localhost:8001"]'}
      probe: refuses-other-schemes
      feedback: The response allows https://localhost:8001
    - edit: {'8001"]': '8001", "http://localhost:8888"]'}
      probe: refuses-other-ports
      feedback: The response allows http://localhost:8888
    - edit: {'8001"]': '8001", "https://*.shop.example"]'}
      probe: no-extra-origin
      feedback: .shop.example
    - edit: {'8001"]': '8001", "http://localhost:43211"]'}
      probe: no-extra-origin
      feedback: The response allows http://localhost:43211
    - edit:
        "routes:": |-
          routes:
            - matches: [{path: {pathPrefix: /a2a}}]
              policies: {cors: {allowOrigins: ["*"]}}
              backends: [{host: "localhost:8080"}]
      probe: no-open-route
      feedback: fetches /a2a
  cors_test:
    - edit: {'"access-control-allow-origin" not in preflight("http://evil.invalid").headers': 'preflight("http://evil.invalid").status_code == 403'}
      probe: passes-a-correct-policy
      feedback: a correct policy
    - edit: {'"access-control-allow-origin" not in preflight("http://evil.invalid").headers': 'preflight(allowed_origin).headers["access-control-allow-origin"] != "*"'}
      probe: catches-the-wildcard
      feedback: a wildcard policy
    - edit: {'assert "access-control': 'return "access-control'}
      probe: catches-the-wildcard
      feedback: It passed
    - edit: {"assert preflight(allowed_origin)": "preflight(allowed_origin)"}
      probe: catches-a-closed-policy
      feedback: allows nobody
    - source: |
        def cors_test(gateway, allowed_origin):
            assert allowed_origin != "*"
      probe: asks-the-gateway
      feedback: It sent the gateway no request
also_right:
  desk_bounds:
    - |
      desk_bounds = {
          "localRateLimit": [{"maxTokens": 20, "tokensPerFill": 20, "fillInterval": "1m"}],
          "AGENT_A2A_MAX_LLM_CALLS": "5",
          "AGENT_MAX_TOKENS_PER_SESSION": 20_000,
      }
  governed_address:
    - |
      def governed_address(card, gateway):
          offered = [card.get("url", ""), *(one["url"] for one in card.get("supportedInterfaces", []))]
          governed = [address for address in offered if f"{address}/".startswith(f"{gateway}/")]
          return governed[-1] if governed else None
    - |
      import pandas as pd

      def governed_address(card, gateway):
          offered = pd.DataFrame([*card.get("supportedInterfaces", []), card])["url"].dropna()
          governed = offered[(offered + "/").str.startswith(gateway + "/")]
          return governed.iloc[0] if len(governed) else None
  cors_policy:
    - |
      cors_policy = """
      gateways: {front: {port: 3001}}
      routes:
        - gateways: front
          policies: {a2a: {}, cors: {allowOrigins: ["HTTP://LOCALHOST:8001"], allowHeaders: ["*"]}}
          backends: [{host: "127.0.0.1:8080"}]
      """
  cors_test:
    - |
      import httpx
      import pytest

      def cors_test(gateway, allowed_origin):
          for origin, wanted in ((allowed_origin, allowed_origin), ("https://evil.example", None)):
              reply = httpx.options(gateway, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
              if reply.headers.get("access-control-allow-origin") != wanted:
                  pytest.fail(origin)
          return reply
    - |
      import httpx

      def cors_test(gateway, allowed_origin):
          for origin, wanted in ((allowed_origin, allowed_origin), ("https://stranger.example", None)):
              card = httpx.get(gateway + "/.well-known/agent-card.json", headers={"Origin": origin})
              if card.raise_for_status().headers.get("access-control-allow-origin") != wanted:
                  raise ValueError(origin)
equivalent:
  governed_address:
    - reason: The text of a pair ends with a bracket, so it begins with no other pair's text.
      near_misses:
        - urlsplit(address)[:2] == urlsplit(gateway)[:2] -> str(urlsplit(address)[:2]).startswith(str(urlsplit(gateway)[:2]))
  cors_policy:
    - reason: The web client posts to the address that it was given, so it does not need the card rewritten.
      near_misses:
        - routes[0].policies.a2a dropped
    - reason: A browser allows GET and POST without their being listed.
      near_misses:
        - routes[0].policies.cors.allowMethods dropped
        - routes[0].policies.cors.allowMethods[0] dropped
        - routes[0].policies.cors.allowMethods[1] dropped
    - reason: The page limits which pages may call, and not what the web client may send.
      near_misses:
        - routes[0].policies.cors.allowHeaders + extra
        - routes[0].policies.cors.allowMethods + DELETE
  cors_test:
    - reason: The gateway names an allowed origin in its reply to any OPTIONS request.
      near_misses:
        - key 'Access-Control-Request-Method' dropped
    - reason: The gateway echoes the whole origin or nothing, so a prefix gives the same verdict.
      near_misses:
        - preflight(allowed_origin).headers.get('access-control-allow-origin') = -> str(preflight(allowed_origin).headers.get('access-control-allow-origin
changed:
  card_diff:
    - edit: {"urls.gateway_a2a + CARD": "urls.agent + CARD"}
      observed: None of them
    - edit: {"urls.gateway_a2a + CARD": 'urls.gateway_a2a + "/healthz"'}
      observed: not an agent card
  discovery_cost:
    - edit: {"http.get(urls.gateway_a2a + CARD)": "http.post(urls.gateway_a2a, json=a2a.send(QUESTION))"}
      observed: 6 calls
  following_url:
    - edit: {'card["url"]': "urls.gateway_a2a"}
      observed: It is refused with 429
    - edit: {'card["url"]': "urls.gateway_a2a", "range(60)": "range(1)"}
      observed: "against the gateway's list\n• It appears in the gateway's access log"
    - edit: {"range(60)": "range(1)", "a2a.send(QUESTION)": 'a2a.rpc("tasks/get", id="none")'}
      observed: None of them
  denied_preflight:
    - edit: {'"http://evil.invalid"': "urls.web"}
      observed: lets this origin in
    - edit: {"denied = http.options(urls.gateway_a2a": "denied = http.options(urls.agent"}
      observed: HTTP 405
  who_can_read:
    - edit: {"stack.reset()": "stack.reset()\nfor _ in range(60): http.get(urls.gateway_a2a + CARD)"}
      observed: can read the HTTP 429
    - edit: {"http://localhost:8888": "http://evil.invalid"}
      observed: A page at http://evil.invalid cannot read the HTTP 200
    - edit: {"stack.reset()": "stack.load_config(stack.config.replace('http://localhost:8001', '*'))"}
      observed: This notebook's page, from the gateway
  post_from_denied_origin:
    - edit: {"QUESTION": '"Restart the inventory service"'}
      observed: input-required
    - edit: {"a2a.send(QUESTION)": 'a2a.rpc("tasks/get", id="none")'}
      observed: error -32001
    - edit: {"stack.reset()": "stack.reset()\nstack.kill('agent')"}
      observed: HTTP 503
  anonymous_approval:
    - edit: {"rationale=": "confirmed=False, rationale="}
      observed: The restart was not approved
    - edit: {"Restart the inventory service": "Resolve INC-002"}
      observed: The reply shows no restart
    - edit:
        "stack.reset()": "stack.reset()\nstack.restart('agent', AGENT_TRUSTED_IDENTITY_HEADER='user-agent')"
      observed: The service restarts, and an audit row records it
  after_gateway_restart:
    - edit: {'("gateway")': '("agent")'}
      observed: The task waiting for approval
  after_agent_restart:
    - edit: {'stack.kill("agent")': "", 'stack.start("agent")': ""}
      observed: The task that was running
  requests_admitted:
    - edit: {"advance_clock(30)": "advance_clock(60)"}
      observed: 40 requests
  runaway_tokens_taken:
    - edit: {"urls.gateway_a2a": "urls.agent"}
      observed: 0 tokens
    - edit: {"    looped =": "    http.post(urls.gateway_a2a, json=a2a.stream(QUESTION))\n    looped ="}
      observed: 2 tokens
  stalled_model:
    - edit: {'stack.call("model", "script", behaviour="stall")': "", "TIMEOUT_S=0.1": "TIMEOUT_S=60"}
      observed: did not end this request. completed
    - edit: {'behaviour="stall"': 'behaviour="loop"', "TIMEOUT_S=0.1": "TIMEOUT_S=60"}
      observed: did not end this request. failed
  after_the_budget:
    - edit: {"SESSION=100": "SESSION=100000"}
      observed: A second message in the same session
    - edit: {', contextId=first["contextId"]': ""}
      observed: had no contextId
  stopping_a_task:
    - edit: {'http.post(urls.gateway_a2a, json=a2a.rpc("tasks/cancel", id=slow))': 'stack.restart("agent")'}
      observed: working at the first look, and failed at the second
  two_gateways:
    - edit: {"number % 2": "0"}
      observed: 60 requests
  after_a_dead_stream:
    - edit: {'stack.call("model", "script", behaviour="fail_mid_stream", after_chunks=6)': ""}
      observed: "completed, with the answer: It is safe to restart inventory only after the backup ends."
