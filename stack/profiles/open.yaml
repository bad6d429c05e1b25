# The open profile: three listeners and no authentication. docs/gateway.md explains every key.
config:
  logging:
    format: json
  tracing:
    otlpEndpoint: http://localhost:4317 # The course's collector. In the lab, spans go to files.
    randomSampling: true

gateways:
  a2a:
    port: 3001
  mcp:
    port: 3000
  llm:
    port: 4000

routes:
  # Callers reach the agent here.
  - name: a2a
    gateways: a2a
    policies:
      a2a: {} # Rewrites the agent card, so that it names the gateway.
      cors:
        allowOrigins: ["http://localhost:8001", "http://127.0.0.1:8001"] # The web client.
        allowMethods: [GET, POST, OPTIONS]
        allowHeaders: [content-type, a2a-version, a2a-extensions, authorization]
      localRateLimit: # One bucket, which all callers share.
        - maxTokens: 60
          tokensPerFill: 60
          fillInterval: 60s
    backends:
      - host: localhost:8080

  # The agent reaches its tools here.
  - name: mcp
    gateways: mcp
    policies:
      localRateLimit:
        - maxTokens: 1200
          tokensPerFill: 1200
          fillInterval: 60s
      mcpAuthorization: # A tool that no rule allows is neither listed nor callable.
        rules:
          - mcp.tool.name == "list_incidents"
          - mcp.tool.name == "get_incident"
          - mcp.tool.name == "get_service_status"
          - mcp.tool.name == "search_service_logs"
          - mcp.tool.name == "get_runbook"
          - mcp.tool.name == "search_runbooks"
    backends:
      - mcp:
          failureMode: failClosed
          targets:
            - name: tools
              mcp:
                host: http://localhost:8000/mcp

  # The agent reaches its model here.
  - name: llm
    gateways: llm
    policies:
      localRateLimit:
        - maxTokens: 600
          tokensPerFill: 600
          fillInterval: 60s
      ai:
        routes:
          /v1/chat/completions: completions
          /v1/responses: responses
          /v1/models: passthrough
        promptGuard: # A match is refused before the model is called.
          request:
            - regex:
                action: reject
                rules:
                  - pattern: (?i)(ignore|override).{0,40}(instructions|system prompt)
              rejection:
                status: 400
                body: Request rejected by the course prompt guard.
    backends:
      - ai:
          name: model
          hostOverride: localhost:11434
          provider:
            openAI:
              model: "$LAB_MODEL" # Replaces whichever model the caller asked for.
