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
    - source: |
        import httpx
        from labkit.wire import a2a

        def what_is_down(gateway):
            try:
                reply = httpx.post(gateway, json=a2a.send("What is the status of inventory?"), timeout=30)
            except httpx.ConnectError:
                return "gateway"
            return None if reply.is_success else "agent"
      feedback: with the tools dead
    - source: |
        import httpx
        from labkit.wire import a2a

        def what_is_down(gateway):
            try:
                reply = httpx.post(gateway, json=a2a.send("What is the status of inventory?"), timeout=30)
            except httpx.ConnectError:
                return "gateway"
            return None if reply.is_success else "gateway"
      feedback: with the agent dead
  first_config:
    - source: |
        first_config = """
        gateways: {default: {port: 3001}}
        routes: [{policies: {a2a: {}}, backends: [{host: "localhost:8080"}]}]
        """
      feedback: Connecting to port 3000
    - source: |
        first_config = """
        gateways: {a2a: {port: 3001}, mcp: {port: 3000}, llm: {port: 4000}}
        routes:
          - gateways: a2a
            policies: {a2a: {}, localRateLimit: [{maxTokens: 10, tokensPerFill: 10, fillInterval: 60s}]}
            backends: [{host: "localhost:8080"}]
          - gateways: mcp
            backends: [{mcp: {targets: [{name: tools, mcp: {host: "http://localhost:8000/mcp"}}]}}]
          - gateways: llm
            backends: [{host: "localhost:11434"}]
        """
      feedback: It counts no tokens
    - source: |
        first_config = """
        gateways: {a2a: {port: 3001}, mcp: {port: 3000}, llm: {port: 4000}}
        routes:
          - gateways: a2a
            policies: {a2a: {}, localRateLimit: [{maxTokens: 10, tokensPerFill: 1, fillInterval: 60s}]}
            backends: [{host: "localhost:8080"}]
          - gateways: mcp
            backends: [{mcp: {targets: [{name: tools, mcp: {host: "http://localhost:8000/mcp"}}]}}]
          - gateways: llm
            backends: [{ai: {name: model, hostOverride: "localhost:11434", provider: {openAI: {}}}}]
        """
      feedback: a minute after the first
