# The secured profile: the open one, plus TLS, a credential on every listener and a guard on answers.
# The stack makes its own keys and fills in the LAB_ variables, so this file holds no secret.
config:
  logging:
    format: json
  tracing:
    otlpEndpoint: http://localhost:4317 # The course's collector. In the lab, spans go to files.
    randomSampling: true

gateways:
  a2a:
    port: 3001
    tls: { cert: "$LAB_TLS_CERT", key: "$LAB_TLS_KEY" }
  mcp:
    port: 3000
    tls: { cert: "$LAB_TLS_CERT", key: "$LAB_TLS_KEY" }
  llm:
    port: 4000
    tls: { cert: "$LAB_TLS_CERT", key: "$LAB_TLS_KEY" }

routes:
  # Callers reach the agent here.
  - name: a2a
    gateways: a2a
    policies:
      a2a: {}
      cors:
        allowOrigins: ["http://localhost:8001", "http://127.0.0.1:8001"]
        allowMethods: [GET, POST, OPTIONS]
        allowHeaders: [content-type, a2a-version, a2a-extensions, authorization]
      jwtAuth: # Who is calling?
        mode: strict # The default, optional, would let in a caller with no token at all.
        issuer: agentops-lab
        audiences: [agentops-gateway]
        jwks: { file: "$LAB_JWKS" }
        jwtValidationOptions: { requiredClaims: [exp, iss, aud, sub] }
      authorization: # May they?
        rules:
          - jwt.sub in ["ops-admin", "ops-viewer"]
      localRateLimit:
        - maxTokens: 60
          tokensPerFill: 60
          fillInterval: 60s
      transformations: # The agent never sees the token. It believes this header instead.
        request:
          set:
            x-verified-subject: jwt.sub
    backends:
      - host: localhost:8080

  # The agent reaches its tools here, with a token of its own.
  - name: mcp
    gateways: mcp
    policies:
      jwtAuth:
        mode: strict
        issuer: agentops-lab
        audiences: [agentops-gateway]
        jwks: { file: "$LAB_JWKS" }
        jwtValidationOptions: { requiredClaims: [exp, iss, aud, sub] }
      localRateLimit:
        - maxTokens: 1200
          tokensPerFill: 1200
          fillInterval: 60s
      mcpAuthorization:
        rules:
          - >-
            jwt.sub in ["ops-admin", "agentops-agent"] && mcp.tool.name in [
            "list_incidents", "get_incident", "get_service_status",
            "search_service_logs", "get_runbook", "search_runbooks"]
          - jwt.sub == "ops-viewer" && mcp.tool.name in ["list_incidents", "get_incident"]
    backends:
      - mcp:
          failureMode: failClosed
          targets:
            - name: tools
              mcp:
                host: http://localhost:8000/mcp

  # The agent reaches its model here, with an API key.
  - name: llm
    gateways: llm
    policies:
      apiKey:
        mode: strict
        keys:
          - key: "$LAB_API_KEY"
            metadata: { client: agentops-agent }
      localRateLimit:
        - maxTokens: 600
          tokensPerFill: 600
          fillInterval: 60s
      ai:
        routes:
          /v1/chat/completions: completions
          /v1/responses: responses
          /v1/models: passthrough
        promptGuard:
          streaming: Enabled # Left out, a streamed answer would skip the response guard.
          request:
            - regex:
                action: reject
                rules:
                  - pattern: (?i)(ignore|disregard) .{0,40}instructions
              rejection:
                status: 400
                body: The prompt guard rejected this request.
          response:
            - regex:
                action: reject
                rules:
                  - builtin: email
              rejection:
                status: 502
                body: The prompt guard withheld this answer.
    backends:
      - ai:
          name: model
          hostOverride: localhost:11434
          provider:
            openAI:
              model: "$LAB_MODEL"
