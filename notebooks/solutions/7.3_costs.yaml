predictions:
  share_of_input: 97
  twice_the_calls: faster
  stopped_by_call_cap: [loop]
  stopped_by_budget: [loop, marathon]
  stopped_by_rate_limit: [flood]
  pasting_a_log: all_answered
  after_the_flood: failed
exercises:
  worst_case_tokens: |
    def worst_case_tokens(costs, cap, budget):
        spent = 0
        for cost in costs[:cap]:
            if spent >= budget:  # The check comes before a call, so the last one overshoots.
                break
            spent += cost
        return spent
  spending_limits: |
    spending_limits = {
        "model_calls_per_message": 6,  # A triage needs 5, and the loop's seventh passes its allowance.
        "tokens_per_session": 14_000,  # Above the engineer's session, with room to overshoot.
        "messages_per_minute": 4,  # The engineer needs 3, and the flood can afford 10.
    }
mistakes:
  worst_case_tokens:
    - source: |
        def worst_case_tokens(costs, cap, budget):
            return min(budget, sum(costs[:cap]))
      feedback: The budget runs out during a call
    - source: |
        def worst_case_tokens(costs, cap, budget):
            spent = 0
            for cost in costs[:cap]:
                if spent <= budget:
                    spent += cost
            return spent
      feedback: The budget is spent exactly
  spending_limits:
    - source: |
        spending_limits = {"model_calls_per_message": 6, "tokens_per_session": 9000, "messages_per_minute": 8}
      feedback: The engineer's message 3
    - source: |
        spending_limits = {"model_calls_per_message": 12, "tokens_per_session": 13000, "messages_per_minute": 8}
      feedback: The loop
    - source: |
        spending_limits = {"model_calls_per_message": 6, "tokens_per_session": 20001, "messages_per_minute": 8}
      feedback: The marathon
    - source: |
        spending_limits = {"model_calls_per_message": 6, "tokens_per_session": 16000, "messages_per_minute": 60}
      feedback: The flood
    - source: |
        spending_limits = {"model_calls_per_message": 6, "tokens_per_session": None, "messages_per_minute": 8}
      feedback: whole number
