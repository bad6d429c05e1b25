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
    - edit: {"60s": "56s"}
      probe: rate-no-early-refill
      feedback: a millisecond before 60 seconds
    - edit: {"tokensPerFill: 5": "tokensPerFill: 1"}
      probe: rate-refills-on-time
      feedback: Request 2, once 60 seconds have passed
equivalent:
  desk_limit:
    - reason: The page asks only for a limit, and `a2a` changes nothing but the card's addresses and the log.
      near_misses:
        - routes[0].policies.a2a dropped
changed:
  off_topic_request:
    - edit: {"a2a.send(": "a2a.rpc('tasks/get', id="}
      observed: "error -32001"
  unadvertised_limit:
    - edit: {"range(100)": "range(10)"}
      observed: 10 requests
