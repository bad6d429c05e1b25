predictions:
  lines_for_one_question: 5
  steps_of_a_restart: [message, decision, approval]
  ready_without_backends: ready
  gateway_is_down: no_response
  outages_that_show: [agent]
  past_the_brake: [bare]
  stranger_on_the_wifi: [agent, tools, model]
  config_with_a_typo: 2
  behind_a_gateway: That the agent, the tools and the model refuse every caller but the gateway.
exercises:
  what_is_down: |
    import httpx

    from labkit.wire import a2a


    def what_is_down(gateway):
        try:
            reply = httpx.post(gateway, json=a2a.send("What is the status of inventory?"), timeout=30)
        except httpx.ConnectError:
            return "gateway"
        if reply.is_server_error:  # The gateway is alive enough to say that its backend is not.
            return "agent"
        task = a2a.task(reply)
        if a2a.state(task) == "completed":
            return None
        return "tools" if task["status"]["message"]["metadata"]["error"] == "tools_unreachable" else "model"
  first_config: |
    first_config = """
    gateways:
      a2a: {port: 3001}
      mcp: {port: 3000}
      llm: {port: 4000}
    routes:
      - gateways: a2a
        policies:
          a2a: {}
          localRateLimit:
            - maxTokens: 10
              tokensPerFill: 10
              fillInterval: 60s
        backends:
          - host: localhost:8080
      - gateways: mcp
        backends:
          - mcp:
              targets:
                - name: tools
                  mcp: {host: "http://localhost:8000/mcp"}
      - gateways: llm
        backends:
          - ai:
              name: model
              hostOverride: localhost:11434
              provider: {openAI: {}}
    """
mistakes:
  what_is_down:
    - edit: {"return None": 'return "None"'}
      probe: none-if-all-is-well
      feedback: with everything running
    - edit: {"httpx.ConnectError": "httpx.HTTPStatusError"}
      probe: finds-dead-gateway
      feedback: It raised ConnectError
    - edit: {'return "agent"': 'return "gateway"'}
      probe: finds-dead-agent
      feedback: with the agent dead
    - edit: {'a2a.state(task) == "completed"': "reply.is_success"}
      probe: finds-dead-tools
      feedback: with the tools dead
    - edit: {'else "model"': 'else "llm"'}
      probe: finds-dead-model
      feedback: with the model dead
  first_config:
    - edit: {"llm: {port: 4000}": "llm: {port: 4000}\n  spare: {port: 4001}"}
      probe: three-listeners
      feedback: No more than 3
    - edit:
        "routes:": |-
          routes:
            - gateways: a2a
              matches: [{method: POST}]
              backends: [{host: "localhost:8080"}]
      probe: one-route-each
      feedback: Counting the routes
    - edit: {"- ai:": "- host: localhost:11434\n      - ai:"}
      probe: one-backend-each
      feedback: No more than 1
    - edit: {"localhost:8080": "localhost:8081"}
      probe: leads-to-the-agent
      feedback: HTTP 503
    - edit: {"a2a: {}": ""}
      probe: a2a-policy
      feedback: the agent's own port
    - source: |
        first_config = """
        gateways: {default: {port: 3001}}
        routes: [{policies: {a2a: {}}, backends: [{host: "localhost:8080"}]}]
        """
      probe: leads-to-the-tools
      feedback: Connecting to port 3000
    - edit: {"routes:": "config: {logging: {level: error}}\nroutes:"}
      probe: logs-the-tool
      feedback: It names no tool
    - edit: {"localhost:11434": "localhost:8000"}
      probe: leads-to-the-model
      feedback: Calling the model on port 4000
    - edit:
        "- ai:\n          name: model\n          hostOverride:": "- host:"
        "provider: {openAI: {}}": ""
      probe: logs-the-tokens
      feedback: It counts no tokens
    - edit: {": 10": ": 9"}
      probe: rate-admits-the-limit
      feedback: Request 10, from a full bucket
    - edit: {"maxTokens: 10": "maxTokens: 11"}
      probe: rate-refuses-one-more
      feedback: Request 11, from a full bucket
    - edit: {"60s": "45s"}
      probe: rate-no-early-refill
      feedback: a millisecond before 60 seconds
    - edit: {"tokensPerFill: 10": "tokensPerFill: 1"}
      probe: rate-refills-on-time
      feedback: Request 2, once 60 seconds have passed
    - edit: {"- gateways: a2a": "- gateways: a2a\n    matches: [{method: GET}]"}
      probe: answers-a-question
      feedback: HTTP 404
also_right:
  what_is_down:
    - |
      import httpx
      from labkit.wire import a2a

      def what_is_down(gateway):
          try:
              task = a2a.task(httpx.post(gateway, json=a2a.send("List the open incidents."), timeout=30))
          except httpx.TransportError:
              return "gateway"
          except ValueError:
              return "agent"
          return next((name for name in ("tools", "model") if name in a2a.status_text(task)), None)
  first_config:
    - |
      first_config = """
      binds:
        - port: 3001
          listeners:
            - routes:
                - policies: {a2a: {}, localRateLimit: [{maxTokens: 10, tokensPerFill: 10, fillInterval: 1m}]}
                  backends: [{host: "127.0.0.1:8080"}]
      gateways: {default: {port: 3000}, model: {port: 4000}}
      routes:
        - backends: [{mcp: {prefixMode: always, targets: [{name: ops, mcp: {host: "http://localhost:8000/mcp"}}]}}]
        - gateways: model
          backends: [{ai: {name: local, hostOverride: "localhost:11434", provider: {openAI: {}}}}]
      """
equivalent:
  what_is_down:
    - reason: The page sets no timeout, and every reply comes long before it.
      near_misses:
        - 30 -> 29
        - 30 -> 31
    - reason: No other state or cause begins with these words.
      near_misses:
        - a2a.state(task) == 'completed' -> str(a2a.state(task)).startswith(str('completed'))
        - task['status']['message']['metadata']['error'] == 'tools_unreachable' -> str(task['status']['message']['metadata']['error']).startswith(str('to
changed:
  lines_for_one_question:
    - edit: {"urls.gateway_a2a": "urls.agent"}
      observed: 4 lines
  steps_of_a_restart:
    - edit: {"rationale=": "confirmed=False, rationale="}
      observed: No service restarted
    - edit: {"urls.gateway_a2a, json=a2a.send": "urls.agent, json=a2a.send"}
      observed: "• The model call that chooses the tool\n• Your approval"
  ready_without_backends:
    - edit: {"/healthz/ready": "/healthz"}
      observed: HTTP 404
  gateway_is_down:
    - edit: {'ask_without("gateway")': 'ask_without("model")'}
      observed: HTTP 200, failed
    - edit: {'ask_without("gateway")': 'ask_without("agent")'}
      observed: 503 Service Unavailable
    - edit: {"urls.gateway_a2a": "urls.agent"}
      observed: 200, from the agent itself
  outages_that_show:
    - edit: {"urls.gateway_a2a": "urls.agent", "a2a.send": "a2a.stream"}
      observed: None of them
  past_the_brake:
    - edit: {"stack.load_config(NO_ROUTES)": "", "a2a.send": "a2a.stream"}
      observed: The usual agent, through the gateway
    - edit: {"a2a.send(QUESTION)": 'a2a.rpc("tasks/get", id="none")'}
      observed: None of them
  stranger_on_the_wifi:
    - edit: {'service="inventory"': 'service="warehouse"'}
      observed: "• Get an answer from the agent\n• Send prompts"
    - edit: {'"search_service_logs", service="inventory"': '"list_incidents"'}
      observed: not a log search
    - edit:
        "sockets = ": "for backend in ('agent', 'tools', 'model'): stack.kill(backend)\nsockets = "
        "stack.reset()": "stack.reset()\nstack.kill('model')"
      observed: Read a service's logs
  config_with_a_typo:
    - edit: {'.replace("localRateLimit", "localRatelimit")': ""}
      observed: 5 requests
