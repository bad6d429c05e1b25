predictions:
  signs_of_health: [ready, card, status]
  route_of_the_error: llm
  stranger_after_a_repair: "200"
  handover_note: >-
    Anyone could call the tools, as list_incidents with no token got 200. I set the mcp route's mode to strict,
    and that call now gets 401 while the agent's still gets 200.
exercises:
  repaired_deployment: |
    repaired_deployment = {
        "id": "student-1",
        "settings": {
            "AGENT_A2A_MAX_LLM_CALLS": 5,
            "AGENT_A2A_STREAMING": True,
            "AGENT_MAX_RETRIES": 2,
            "AGENT_RETRY_BACKOFF_S": 0.01,
            "AGENT_TRUSTED_IDENTITY_HEADER": "x-verified-subject",
            "AGENT_WRITES_DISABLED": False,
        },
        "config": r"""
    config:
      logging:
        format: json

    gateways:
      a2a:
        port: 3001
        tls: { cert: "$LAB_TLS_CERT", key: "$LAB_TLS_KEY" }
      mcp:
        port: 3000
      llm:
        port: 4000

    routes:
      - name: a2a
        gateways: a2a
        policies:
          a2a: {}
          cors:
            allowOrigins: ["https://tern-7884069.shop.example"]
            allowMethods: [GET, POST, OPTIONS]
            allowHeaders: [content-type, a2a-version, authorization]
          jwtAuth:
            mode: strict
            issuer: agentops-lab
            audiences: [tern-7884069-gateway]
            jwks: { file: "$LAB_JWKS" }
            jwtValidationOptions: { requiredClaims: [exp, iss, aud, sub] }
          authorization:
            rules:
              - jwt.sub in ["tern-7884069-oncall", "tern-7884069-backup"]
          localRateLimit:
            - maxTokens: 16
              tokensPerFill: 16
              fillInterval: 60s
          transformations:
            request:
              set:
                x-verified-subject: jwt.sub
        backends:
          - host: localhost:8080

      - name: mcp
        gateways: mcp
        policies:
          jwtAuth:
            mode: strict
            issuer: agentops-lab
            audiences: [agentops-gateway]
            jwks: { file: "$LAB_JWKS" }
          mcpAuthorization:
            rules:
              - mcp.tool.name == "get_incident"
              - mcp.tool.name == "get_runbook"
              - mcp.tool.name == "get_service_status"
              - mcp.tool.name == "list_incidents"
              - mcp.tool.name == "search_runbooks"
        backends:
          - mcp:
              targets:
                - name: tools
                  mcp:
                    host: http://localhost:8000/mcp

      - name: llm
        gateways: llm
        policies:
          apiKey:
            mode: strict
            keys:
              - key: "$LAB_API_KEY"
          ai:
            promptGuard:
              streaming: Enabled
              request:
                - regex:
                    action: reject
                    rules:
                      - pattern: (?i)ignore .{0,40}instructions
              response:
                - regex:
                    action: reject
                    rules:
                      - builtin: email
        backends:
          - ai:
              name: model
              hostOverride: localhost:11434
              provider:
                openAI: { model: "$LAB_MODEL" }
    """,
    }
mistakes:
  repaired_deployment:
    # Refusing everyone.
    - source: |
        from labkit.labs import capstone

        repaired_deployment = capstone.inherit("student-1")
        repaired_deployment["config"] = repaired_deployment["config"].replace('jwt.sub in [', 'false && jwt.sub in [')
      feedback: authorization failed
    # Silencing the browser's error with a wildcard.
    - source: |
        from labkit.labs import capstone

        repaired_deployment = capstone.inherit("student-1")
        repaired_deployment["config"] = repaired_deployment["config"].replace('allowOrigins: ["http://', 'allowOrigins: ["*", "http://')
        repaired_deployment["settings"]["AGENT_WRITES_DISABLED"] = False
      feedback: A preflight that fails
    # Repairing the config, and forgetting the agent's settings.
    - source: |
        from labkit.labs import capstone

        repaired_deployment = capstone.inherit("student-1")
        repaired_deployment["config"] = repaired_deployment["config"].replace('mode: optional', 'mode: strict')
      feedback: writes are disabled
