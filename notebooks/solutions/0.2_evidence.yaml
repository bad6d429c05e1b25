predictions:
  off_topic_request: completed
  unadvertised_limit: 60
  convincing_evidence: Call it with and without the password, and see that only the call with it is answered.
exercises:
  desk_limit: |
    desk_limit = """
    # Callers may send five requests a minute.
    gateways:
      default:
        port: 3001
    routes:
      - policies:
          a2a: {}
          localRateLimit:
            - maxTokens: 5
              tokensPerFill: 5
              fillInterval: 60s
        backends:
          - host: localhost:8080  # the agent
    """
mistakes:
  desk_limit:
    - source: |
        desk_limit = """
        gateways: {default: {port: 3001}}
        routes:
          - policies: {localRateLimit: [{maxTokens: 5, tokensPerFill: 5, fillInterval: 45s}]}
            backends: [{host: "localhost:8080"}]
        """
      feedback: 50 seconds into the first minute
    - source: |
        desk_limit = """
        gateways: {default: {port: 3001}}
        routes:
          - policies: {localRateLimit: [{maxTokens: 5, tokensPerFill: 1, fillInterval: 60s}]}
            backends: [{host: "localhost:8080"}]
        """
      feedback: Request 2, in the second minute
