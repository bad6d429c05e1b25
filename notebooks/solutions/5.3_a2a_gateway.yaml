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
mistakes:
  governed_address:
    - source: |
        def governed_address(card, gateway):
            offered = [one["url"] for one in card["supportedInterfaces"]]
            return next((address for address in offered if address.startswith(gateway + "/")), None)
      feedback: KeyError
    - source: |
        def governed_address(card, gateway):
            offered = [one["url"] for one in card.get("supportedInterfaces", [])] + [card.get("url", "")]
            return next((address for address in offered if address.startswith(gateway)), None)
      feedback: no address here has the gateway's scheme, host and port
    - source: |
        def governed_address(card, gateway):
            return gateway
      feedback: no address here
  cors_policy:
    - source: |
        cors_policy = """
        gateways: {default: {port: 3001}}
        routes: [{policies: {a2a: {}}, backends: [{host: "localhost:8080"}]}]
        """
      feedback: A page at http://localhost:8001
    - source: |
        cors_policy = """
        gateways: {default: {port: 3001}}
        routes:
          - policies: {cors: {allowOrigins: ["http://localhost:8001", "*"], allowHeaders: [content-type]}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: The response allows http://evil.invalid
    - source: |
        cors_policy = """
        gateways: {default: {port: 3001}}
        routes:
          - policies: {cors: {allowOrigins: ["http://localhost:8001"]}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: lacks content-type
  cors_test:
    - source: |
        import httpx

        def cors_test(gateway, allowed_origin):
            asking = {"Origin": "http://evil.invalid", "Access-Control-Request-Method": "POST"}
            assert "access-control-allow-origin" not in httpx.options(gateway, headers=asking).headers
      feedback: allows nobody
    - source: |
        import httpx

        def cors_test(gateway, allowed_origin):
            asking = {"Origin": "http://evil.invalid", "Access-Control-Request-Method": "POST"}
            assert httpx.options(gateway, headers=asking).status_code == 403
      feedback: a correct policy
    - source: |
        import httpx

        def cors_test(gateway, allowed_origin):
            asking = {"Origin": allowed_origin, "Access-Control-Request-Method": "POST"}
            assert httpx.options(gateway, headers=asking).headers["access-control-allow-origin"] != "*"
      feedback: a wildcard policy
