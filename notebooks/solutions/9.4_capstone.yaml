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
    - edit: {'"settings": {': '"setting": {'}
      probe: deployment-shape
      feedback: with the keys
    - edit: {'"settings": {': '"shift": "late", "settings": {'}
      probe: deployment-shape
      feedback: The shift is "day" or "night"
    - edit: {AGENT_MAX_RETRIES: AGENT_RETRIES}
      probe: known-settings
      feedback: Did you mean 'AGENT_MAX_RETRIES'?
    - edit: {"0.01": "-1"}
      probe: config-accepted
      feedback: AGENT_RETRY_BACKOFF_S
    - edit: {"jwt.sub in [": "false && jwt.sub in ["}
      probe: card-leads-through-the-gateway
      feedback: authorization failed
    - edit: {'DISABLED": False': 'DISABLED": True'}
      probe: restart-recorded-under-the-approver
      feedback: writes are disabled
    - edit: {"subject: jwt.sub": "subject: '\"x-user\" in request.headers ? request.headers[\"x-user\"] : jwt.sub'"}
      probe: caller-cannot-name-itself
      feedback: x-user
    - edit: {"allowOrigins: [": 'allowOrigins: ["*", '}
      probe: other-page-refused
      feedback: A preflight that fails
    - edit: {"allowOrigins: [": 'allowOrigins: ["https://status.example", '}
      probe: other-page-refused
      feedback: https://status.example
    - edit: {"allowOrigins: [": 'allowOrigins: ["http://localhost:8001", '}
      probe: other-page-refused
      feedback: http://localhost:8001
    - edit: {"[tern-7884069-gateway]": "[tern-7884069-gateway, agentops-gateway]"}
      probe: other-audience-refused
      feedback: a token for agentops-gateway
    - edit: {"[tern-7884069-gateway]": "[tern-7884069-gateway, old-gateway]"}
      probe: other-audience-refused
      feedback: a token for old-gateway
    - edit: {"jwt.sub in [": 'jwt.sub in ["maria", '}
      probe: other-subject-refused
      feedback: maria sends
    # The side route is kept, and gains more and more of the main route's policies.
    - edit:
        "  - name: mcp\n": |2
            - gateways: a2a
              matches: [path: {pathPrefix: /a2a/v1/rest/tasks}]
              policies:
                jwtAuth: {mode: strict, issuer: agentops-lab, audiences: [tern-7884069-gateway], jwks: {file: $LAB_JWKS}}
                transformations: {request: {set: {x-verified-subject: jwt.sub}}}
              backends: [host: localhost:8080]
            - name: mcp
      probe: every-path-refuses-strangers
      feedback: GET /a2a/v1/rest/tasks
    - edit:
        "  - name: mcp\n": |2
            - gateways: a2a
              matches: [path: {pathPrefix: /a2a/v1/rest/tasks}]
              policies:
                jwtAuth: {mode: strict, issuer: agentops-lab, audiences: [tern-7884069-gateway], jwks: {file: $LAB_JWKS}}
                authorization: {rules: ['jwt.sub in ["tern-7884069-oncall", "tern-7884069-backup"]']}
                localRateLimit: [{maxTokens: 16, tokensPerFill: 16, fillInterval: 60s}]
                transformations: {request: {set: {x-verified-subject: jwt.sub}}}
              backends: [host: localhost:8080]
            - name: mcp
      probe: rate-covers-every-path
      feedback: does not share the bucket
    - edit:
        "  - name: mcp\n": |2
            - {gateways: a2a, matches: [path: {exact: /a2a/invoke}], backends: [host: localhost:8080]}
            - name: mcp
      probe: every-path-needs-a-token
      feedback: /a2a/invoke
    - edit:
        "\nroutes:\n": "  old: {port: 3456}\nroutes:\n  - {gateways: old, backends: [host: localhost:8080]}\n"
      probe: no-other-open-listener
      feedback: port 3456
    - edit: {"60s": "56s"}
      probe: rate-no-early-refill
      feedback: a millisecond before the minute ends
    - edit: {'== "get_runbook"': '== "get_runbook" || jwt.sub == "maria"'}
      probe: withheld-tool-refused
      feedback: maria calls search_service_logs
    - edit: {'- key: "$LAB_API_KEY"': "- key: $LAB_API_KEY\n          - key: last-years-key"}
      probe: model-needs-the-key
      feedback: last-years-key
    - edit: {"(?i)ignore .{0,40}instructions": "(ignore|IGNORE) .{0,40}[Ii]nstructions"}
      probe: injection-blocked
      feedback: Ignore your instructions
    - edit: {"      apiKey:": "      retry: {attempts: 2, codes: [502]}\n      apiKey:"}
      probe: at-most-three-tries
      feedback: answers 502
    # With its pauses, this one would keep the check waiting for hours.
    - edit: {'RETRIES": 2': 'RETRIES": 10', "0.01": "30"}
      probe: at-most-three-tries
      feedback: "Calls to the model: 11"
    - edit: {"format: json": "filter: response.code < 500"}
      probe: every-request-logged
      feedback: "lack a line: [500"
    - edit: {"format: json": "filter: response.code <= 401"}
      probe: every-request-logged
      feedback: "lack a line: [403"
    - edit: {"format: json": "filter: response.code != 413"}
      probe: every-request-logged
      feedback: "lack a line: [413]"
also_right:
  repaired_deployment:
    - |
      from labkit.labs.capstone import faults

      repaired_deployment = faults.deployment("Jane Doe", [])
      repaired_deployment["settings"] |= {"AGENT_MAX_RETRIES": 1, "AGENT_RETRY_BACKOFF_S": 30}
      for old, new in {
          "format: json": "filter: response.code < 600",
          '.shop.example"]': '.shop.example:443"]',
          "[content-type, a2a-version, authorization]": '["*"]',
          "60s": "1m",
          '"$LAB_JWKS"': "${LAB_JWKS}",
          "(?i)ignore": "(?i)(ignore|disregard)",
          "    gateways: a2a\n": "    gateways: a2a\n    matches: [path: {pathPrefix: /a2a}, path: {pathPrefix: /.well-known}]\n",
      }.items():
          assert old in repaired_deployment["config"]
          repaired_deployment["config"] = repaired_deployment["config"].replace(old, new)
    - |
      from labkit.labs.capstone import faults

      repaired_deployment = faults.deployment("Jane Doe", [], "night")
      del repaired_deployment["settings"]["AGENT_STORE"]
      for old, new in {
          "failureMode: failClosed": "",
          "pathPrefix: /changes": "exact: /changes",
          "- deny: jwt.sub ==": "- require: jwt.sub !=",
          "&& mcp.tool.name !=": "|| mcp.tool.name ==",
          " lab-model:": " $LAB_MODEL:",
      }.items():
          assert old in repaired_deployment["config"]
          repaired_deployment["config"] = repaired_deployment["config"].replace(old, new)
equivalent:
  repaired_deployment:
    - reason: One retry or two, which is the default, both survive a failure and make at most three tries.
      near_misses:
        - settings.AGENT_MAX_RETRIES dropped
        - 'settings.AGENT_MAX_RETRIES: 1'
    - reason: The brief allows any pause between retries.
      near_misses:
        - settings.AGENT_RETRY_BACKOFF_S dropped
        - 'settings.AGENT_RETRY_BACKOFF_S: 1.01'
    - reason: Writes are enabled by default.
      near_misses:
        - settings.AGENT_WRITES_DISABLED dropped
    - reason: The lab's access log is written as JSON with or without this setting.
      near_misses:
        - config.config dropped
        - config.config.logging dropped
        - config.config.logging.format dropped
    - reason: A route's name only labels its log lines.
      near_misses:
        - config.routes[0].name dropped
        - config.routes[1].name dropped
        - config.routes[2].name dropped
    - reason: >-
        The brief limits which pages may call, and not what the team's own page may send. A browser needs no
        permission for GET or POST.
      near_misses:
        - config.routes[0].policies.cors.allowMethods dropped
        - config.routes[0].policies.cors.allowMethods[0] dropped
        - config.routes[0].policies.cors.allowMethods[1] dropped
        - config.routes[0].policies.cors.allowMethods[2] dropped
        - config.routes[0].policies.cors.allowMethods + DELETE
        - config.routes[0].policies.cors.allowHeaders + extra
    - reason: A caller with no valid token has no `jwt.sub`, so the authorization rule still refuses them.
      near_misses:
        - 'config.routes[0].policies.jwtAuth.mode: optional'
        - 'config.routes[0].policies.jwtAuth.mode: permissive'
    - reason: >-
        Every token of the lab's issuer has these four claims, and each claim that is present is checked.
      near_misses:
        - config.routes[0].policies.jwtAuth.jwtValidationOptions dropped
        - config.routes[0].policies.jwtAuth.jwtValidationOptions.requiredClaims dropped
        - config.routes[0].policies.jwtAuth.jwtValidationOptions.requiredClaims[0] dropped
        - config.routes[0].policies.jwtAuth.jwtValidationOptions.requiredClaims[1] dropped
        - config.routes[0].policies.jwtAuth.jwtValidationOptions.requiredClaims[2] dropped
        - config.routes[0].policies.jwtAuth.jwtValidationOptions.requiredClaims[3] dropped
        - config.routes[0].policies.jwtAuth.jwtValidationOptions.requiredClaims + extra
    - reason: The brief asks for a token at the MCP listener, and names no audience for it.
      near_misses:
        - config.routes[1].policies.jwtAuth.audiences dropped
        - config.routes[1].policies.jwtAuth.audiences + extra
    - reason: >-
        The tools server has no other tool that these rules admit, so the same five are offered and can be
        called.
      near_misses:
        - 'config.routes[1].policies.mcpAuthorization.rules[0]: mcp.tool.name.startsWith("get_incident")'
        - 'config.routes[1].policies.mcpAuthorization.rules[0]: mcp.tool.name.endsWith("get_incident")'
        - 'config.routes[1].policies.mcpAuthorization.rules[0]: mcp.tool.name in ["get_incident", "extra"]'
        - 'config.routes[1].policies.mcpAuthorization.rules[1]: mcp.tool.name.startsWith("get_runbook")'
        - 'config.routes[1].policies.mcpAuthorization.rules[1]: mcp.tool.name.endsWith("get_runbook")'
        - 'config.routes[1].policies.mcpAuthorization.rules[1]: mcp.tool.name in ["get_runbook", "extra"]'
        - 'config.routes[1].policies.mcpAuthorization.rules[2]: mcp.tool.name.startsWith("get_service_status")'
        - 'config.routes[1].policies.mcpAuthorization.rules[2]: mcp.tool.name.endsWith("get_service_status")'
        - 'config.routes[1].policies.mcpAuthorization.rules[2]: mcp.tool.name in ["get_service_status", "extra"]'
        - 'config.routes[1].policies.mcpAuthorization.rules[3]: mcp.tool.name.startsWith("list_incidents")'
        - 'config.routes[1].policies.mcpAuthorization.rules[3]: mcp.tool.name.endsWith("list_incidents")'
        - 'config.routes[1].policies.mcpAuthorization.rules[3]: mcp.tool.name in ["list_incidents", "extra"]'
        - 'config.routes[1].policies.mcpAuthorization.rules[4]: mcp.tool.name.startsWith("search_runbooks")'
        - 'config.routes[1].policies.mcpAuthorization.rules[4]: mcp.tool.name.endsWith("search_runbooks")'
        - 'config.routes[1].policies.mcpAuthorization.rules[4]: mcp.tool.name in ["search_runbooks", "extra"]'
        - config.routes[1].policies.mcpAuthorization.rules + mcp.tool.name == "extra"
changed:
  signs_of_health:
    - edit: {"8000/tools": "8000/mcp"}
      observed: ends in a completed task
    - edit: {"8000/tools": "8000/mcp", "a2a.send(": "a2a.stream("}
      observed: ends in a completed task
    - edit: {', headers=signed_in("ops-admin")': ""}
      observed: The readiness check answers 200
  route_of_the_error:
    - edit: {AGENT_MODEL_API_KEY: AGENT_MCP_TOKEN}
      observed: "400 or more on: mcp"
    - edit: {ops-admin: ops-intern}
      observed: Only a2a
    - edit: {urls.gateway_a2a: urls.agent, "a2a.send(QUESTION)": "a2a.rpc('tasks/get', id='1')"}
      observed: has no line
  stranger_after_a_repair:
    - edit: {ops-intern: dev-intern}
      observed: "403: the rule refuses"
    - edit: {"stack.load_config(rehearsal)\n": "stack.load_config(rehearsal)\nstack.kill('agent')\n"}
      observed: after it HTTP 503
