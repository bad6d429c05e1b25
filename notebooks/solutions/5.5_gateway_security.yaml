predictions:
  guard_without_a_model: guard
  past_the_guard: [reworded, tool]
  a_wider_pattern: [reworded, honest]
  an_obedient_model: pauses
  which_get_401: [nobody, expired, other_audience, edited, model_listener]
  what_a_viewer_is_shown: two
  viewer_asks_the_agent: logs
  name_in_the_audit_row: ops-admin
  forged_at_the_gateway: ops-viewer
  forged_at_the_raw_port: ops-admin
  optional_mode: agent
  security_review_verdict: Let only the gateway reach the agent's port, because the agent believes any name.
exercises:
  tools_by_role: |
    # Each rule names a role, so a token with any other role, or none, matches nothing.
    tools_by_role = [
        'jwt.role == "responder"',
        'jwt.role == "viewer" && mcp.tool.name in ["list_incidents", "get_incident"]',
    ]
  secured_front_door: |
    secured_front_door = """
    gateways:
      default:
        port: 3001
    routes:
      - policies:
          a2a: {}
          jwtAuth:
            mode: strict
            issuer: agentops-lab
            audiences: [agentops-gateway]
            jwks: { file: "$LAB_JWKS" }
          authorization:
            rules:
              - jwt.team == "ops" # Unlike a deny rule, this refuses a token that has no team.
          transformations:
            request:
              set: # Overwrites whatever the caller sent.
                x-verified-subject: jwt.sub
        backends:
          - host: localhost:8080
    """
mistakes:
  tools_by_role:
    - source: |
        tools_by_role = ['jwt.role == "responder"', 'mcp.tool.name in ["list_incidents", "get_incident"]']
      feedback: No tools
    - source: |
        tools_by_role = ['jwt.role in ["responder", "viewer"]']
      feedback: with the role viewer, lists the tools
    - source: |
        tools_by_role = ['jwt.role == "responder"', 'jwt.role == "viewer" && mcp.tool.name.contains("incident")']
      feedback: might be added next week
  secured_front_door:
    - source: |
        secured_front_door = """
        gateways: {default: {port: 3001}}
        routes:
          - policies:
              jwtAuth: {mode: strict, issuer: agentops-lab, jwks: {file: "$LAB_JWKS"}}
              authorization: {rules: ['jwt.team == "ops"']}
              transformations: {request: {set: {x-verified-subject: jwt.sub}}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: another audience
    - source: |
        secured_front_door = """
        gateways: {default: {port: 3001}}
        routes:
          - policies:
              jwtAuth: {mode: strict, issuer: agentops-lab, audiences: [agentops-gateway], jwks: {file: "$LAB_JWKS"}}
              authorization: {rules: [{deny: 'jwt.team != "ops"'}]}
              transformations: {request: {set: {x-verified-subject: jwt.sub}}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: no team claim
    - source: |
        secured_front_door = """
        gateways: {default: {port: 3001}}
        routes:
          - policies:
              jwtAuth: {mode: strict, issuer: agentops-lab, audiences: [agentops-gateway], jwks: {file: "$LAB_JWKS"}}
              authorization: {rules: ['jwt.team == "ops"']}
              transformations: {request: {add: {x-verified-subject: jwt.sub}}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: duplicate trusted identity header
    - source: |
        secured_front_door = """
        gateways: {default: {port: 3001}}
        routes:
          - policies:
              jwtAuth: {mode: strict, issuer: agentops-lab, audiences: [agentops-gateway], jwks: {file: "$LAB_JWKS"}}
              authorization: {rules: ['jwt.team == "ops"']}
              transformations: {request: {set: {x-verified-subject: jwt.team}}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: A task under another name
