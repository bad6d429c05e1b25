# What the solved edition predicts. The stack decides what is right, and `labkit test-lab` compares the two.
predictions:
  quota_burst: 10
  quota_message: refused
  quota_still_open: [direct, models]
  quota_card: ["supportedInterfaces[].url"]
  quota_routes: [agent, tools, model]
  quota_fairness: One caller can use up the tokens of all the others.

# The code that takes the place of each starter.
exercises:
  quota_config: |
    quota_config = """
    gateways: {default: {port: 3001}}
    routes:
      - policies:
          a2a: {}
          localRateLimit: [{maxTokens: 3, tokensPerFill: 3, fillInterval: 60s}]
        backends: [{host: "localhost:8080"}]
    """
  quota_bucket: |
    quota_bucket = {"maxTokens": 5, "tokensPerFill": 2, "fillInterval": "10s"}
  quota_wait: |
    def quota_wait(status, refill_in):
        return min(refill_in, 30) if status == 429 else 0

# Other answers that must pass.
also_right:
  quota_wait:
    - |
      def quota_wait(status, refill_in):
          if status != 429:
              return 0.0
          return 30 if refill_in > 30 else refill_in

# Likely wrong answers: an edit of the solution, the probe that it must fail, and words of its feedback.
mistakes:
  quota_config:
    - {edit: {"60s": "30s"}, probe: rate-no-early-refill, feedback: before 60 seconds}
    - {edit: {"tokensPerFill: 3": "tokensPerFill: 1"}, probe: rate-refills-on-time, feedback: Request 2}
  quota_bucket:
    - {edit: {": 5": ": 7"}, probe: burst, feedback: 7 passed}
    - {edit: {": 2": ": 5"}, probe: trickle, feedback: 5 passed}
  quota_wait:
    - {edit: {"min(refill_in, 30)": refill_in}, probe: at-most-30, feedback: "(429, 31)"}
    - {edit: {"== 429": ">= 400"}, probe: only-when-limited, feedback: "503"}

# `labkit test-lab` makes small edits of each solution. Each must fail, unless it is listed here.
equivalent:
  quota_config:
    - reason: The exercise asks only for a limit, and `a2a` has no part in that.
      near_misses:
        - "routes[0].policies.a2a dropped"

# Students change the requests. Each reveal must then report what really happened.
changed:
  quota_burst:
    - {edit: {"range(70)": "range(63)"}, observed: 3 requests}
  quota_message:
    - {edit: {"range(60)": "range(5)"}, observed: The agent answers}
  quota_still_open:
    - {edit: {"range(60)": "range(5)"}, observed: "The card, through the gateway"}
  quota_card:
    - {edit: {"http.get(card_url)": "http.get(direct_url)"}, observed: None of them}
  quota_routes:
    - {edit: {"a2a.send(": "a2a.rpc('tasks/get', id="}, observed: "1. The agent"}
