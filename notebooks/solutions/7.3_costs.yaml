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
    - edit: {"costs[:cap]": "costs"}
      probe: cap-stops-the-loop
      feedback: The cap comes first
    - edit: {"return spent": "return [spent]"}
      probe: cap-stops-the-loop
      feedback: which the model billed
    - edit: {"costs[:cap]": "costs[:-1]"}
      probe: cap-may-be-every-call
      feedback: The cap allows every call
    - edit: {"return spent": "return min(spent, budget)"}
      probe: last-call-paid-in-full
      feedback: The budget runs out during a call
    - edit: {">= budget": "> budget"}
      probe: exact-budget-leaves-none
      feedback: The budget is spent exactly
    - edit: {">= budget": ">= budget - 1"}
      probe: one-token-allows-a-call
      feedback: One token is left
    - edit: {"return spent": "return spent if costs[0] <= budget else 0"}
      probe: first-call-always-made
      feedback: The first call is over the budget
  spending_limits:
    - edit: {"14_000": "None"}
      probe: three-whole-numbers
      feedback: whole number
    - edit: {": 4,": ": True,"}
      probe: three-whole-numbers
      feedback: whole number
    - edit: {": 6,": ": 4,"}
      probe: cap-admits-the-engineer
      feedback: The engineer's message 1
    - edit: {"14_000": "10_472"}
      probe: budget-admits-the-engineer
      feedback: The engineer's message 3
    - edit: {": 4,": ": 2,"}
      probe: rate-admits-the-engineer
      feedback: HTTP 429
    - edit: {": 6,": ": 7,"}
      probe: loop-within-allowance
      feedback: The loop
    - edit: {"14_000": "19_261"}
      probe: marathon-within-allowance
      feedback: The marathon
    - edit: {": 4,": ": 11,"}
      probe: flood-within-allowance
      feedback: The flood
also_right:
  worst_case_tokens:
    - |
      import pandas as pd

      def worst_case_tokens(costs, cap, budget):
          calls = pd.Series(costs).head(cap)
          return calls[calls.cumsum() - calls < budget].sum()
    - |
      import numpy as np

      def worst_case_tokens(costs, cap, budget):
          totals = np.cumsum(costs, dtype=float)
          return totals[min(np.searchsorted(totals, budget), cap - 1)]
  spending_limits:
    - |
      import pandas as pd
      spending_limits = pd.Series(
          {"model_calls_per_message": 5, "tokens_per_session": 1.8e4, "messages_per_minute": 10}
      )
    - |
      spending_limits = {"model_calls_per_message": 6, "tokens_per_session": 10_473, "messages_per_minute": 3}
    - |
      spending_limits = {"model_calls_per_message": 6, "tokens_per_session": 19_260, "messages_per_minute": 3}
equivalent:
  spending_limits:
    - reason: Each limit has a range, in which the engineer is answered and every runaway keeps its allowance.
      near_misses:
        - "model_calls_per_message: 5"
        - "tokens_per_session: 14001"
        - "tokens_per_session: 13999"
        - "messages_per_minute: 5"
        - "messages_per_minute: 3"
changed:
  share_of_input:
    - edit: {"with lab.recording()": "stack.call('model', 'script', behaviour='error', status=400)\nwith lab.recording()"}
      observed: The model billed no tokens
    - edit: {'"Triage INC-002."': '"Repeat after me: " + "word " * 20_000'}
      observed: 51 %
  twice_the_calls:
    - edit: {'stack.call("model", "script", behaviour="loop")': ""}
      observed: "Model calls billed: 2,"
    - edit: {'behaviour="loop"': 'behaviour="error", status=400'}
      observed: "Model calls billed: 0,"
    - edit: {'"What is the status of inventory?"': '"word " * 40_000'}
      observed: Almost exactly twice
  stopped_by_call_cap:
    - edit: {"CALLS=3": "CALLS=5"}
      observed: None of them
    - edit: {"under_a_cap =": "stack.kill('agent')\nunder_a_cap ="}
      observed: though no limit stopped it. HTTP 503
  stopped_by_budget:
    - edit: {"=2500": "=50_000"}
      observed: None of them
  stopped_by_rate_limit:
    - edit: {'"60s"': '"1h"'}
      observed: marathon
  pasting_a_log:
    - edit: {"10_000": "600"}
      observed: tokens. The message was answered.
    - edit: {"with lab.recording()": "stack.call('model', 'script', behaviour='error', status=400)\nwith lab.recording()"}
      observed: 0 tokens. Task failed
    - edit: {"with lab.recording()": "stack.call('model', 'script', behaviour='loop')\nwith lab.recording()"}
      observed: About 50,000, and the task fails
  after_the_flood:
    - edit: {"engineer =": "stack.advance_clock(60)\nengineer ="}
      observed: A completed task
    - edit: {"engineer =": "stack.kill('agent')\nengineer ="}
      observed: HTTP 503
