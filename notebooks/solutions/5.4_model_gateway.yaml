predictions:
  caller_or_config: small-1
  a_name_with_no_alias: huge-9
  alias_and_provider_model: small-1
  canary_pattern: scattered
  around_the_paste: [before, paste, later]
  paste_with_tokenize: [before, after, later]
  calls_for_two_attempts: 3
  stacked_retries: 9
exercises:
  model_menu: |
    model_menu = """
    gateways:
      default: {port: 4000}
    routes:
      - policies:
          ai:
            modelAliases:
              smart: large-1
              "*": small-1
        backends:
          - ai:
              name: models
              hostOverride: localhost:11434
              provider:
                openAI: {}
    """
  token_allowance: |
    token_allowance = """
    gateways:
      default: {port: 4000}
    routes:
      - policies:
          localRateLimit:
            - type: tokens
              maxTokens: 2000
              tokensPerFill: 2000
              fillInterval: 60s
        backends:
          - ai:
              name: models
              hostOverride: localhost:11434
              tokenize: true
              provider:
                openAI: {model: small-1}
    """
  retry_plan: |
    retry_plan = {"agent_retries": 0, "gateway_attempts": 2, "gateway_codes": [503]}
mistakes:
  model_menu:
    - edit: {"openAI: {}": "openAI: {model: small-1}"}
      probe: smart-gets-large
      feedback: Asking for smart
    - edit: {'"*": small-1': "quick: small-1"}
      probe: fast-gets-small
      feedback: Answered by fast
    - edit: {'"*": small-1': "fast: small-1"}
      probe: large-by-name-gets-small
      feedback: Asking for large-1
    - edit: {'"*": small-1': "fast: small-1\n          '*large-1': small-1"}
      probe: unknown-name-gets-small
      feedback: Asking for huge-9
    - edit: {"smart:": "smart*:"}
      probe: only-smart-exactly
      feedback: Answered by large-1
    - edit: {"smart: large-1": "smart: large-1\n          vip-*: large-1"}
      probe: no-other-alias
      feedback: Asking for vip-
    - edit:
        "    backends:\n      - ai:": |2-
              backends:
                - ai: {name: rare, hostOverride: "localhost:11434", provider: {openAI: {model: small-1}}}
                - weight: 1000
                  ai:
      probe: smart-gets-large
      feedback: With only backend 1 of route 1
    - edit: {"port: 4000": "port: 3000"}
      probe: reachable
      feedback: No answer
  token_allowance:
    - edit: {"type: tokens": "type: requests", "2000": "10"}
      probe: short-calls-answered
      feedback: as call 11 of a burst
    - edit: {"tokenize: true": "tokenize: false"}
      probe: oversize-prompt-refused
      feedback: The model answered it
    - edit: {"type: tokens": "type: requests"}
      probe: oversize-prompt-refused
      feedback: before it reaches the model
    - edit: {"2000": "2200"}
      probe: allowance-refuses-one-more
      feedback: of the 2,000 tokens should be left
    - edit: {"2000": "1800"}
      probe: allowance-admits-the-limit
      feedback: rate limit exceeded
    - edit: {"60s": "45s"}
      probe: no-early-refill
      feedback: a millisecond before the minute is over
    - edit: {"tokensPerFill: 2000": "tokensPerFill: 1000"}
      probe: refills-in-full-on-time
      feedback: as the next minute begins
    - edit: {"- type: tokens": "- {maxTokens: 60, tokensPerFill: 60, fillInterval: 60s}\n        - type: tokens"}
      probe: one-bucket
      feedback: replaces the limit on requests
  retry_plan:
    - edit: {'"agent_retries": 0': '"agent_retries": False'}
      probe: plan-shape
      feedback: each from 0 to 5
    - edit: {"[503]": "[[503]]"}
      probe: plan-shape
      feedback: a list of HTTP statuses
    - source: retry_plan = None
      probe: plan-shape
      feedback: A dict of
    - source: |
        retry_plan = {"agent_retries": 2, "gateway_attempts": 0, "gateway_codes": []}
      probe: script-survives-two-503s
      feedback: A script calls, and the model server fails twice
    - edit: {'"gateway_attempts": 2': '"gateway_attempts": 3'}
      probe: script-outage-costs-three-calls
      feedback: "Calls received: 4"
    - edit: {"[503]": "[400, 503]"}
      probe: script-400-sent-once
      feedback: always answers 400
    - edit: {"[503]": "[429, 503]"}
      probe: script-429-sent-once
      feedback: always answers 429
    - edit: {'"agent_retries": 0': '"agent_retries": 2'}
      probe: agent-outage-costs-three-calls
      feedback: "Calls received: 9"
also_right:
  model_menu:
    - |
      model_menu = """
      binds:
        - port: 4000
          listeners:
            - routes:
                - policies:
                    ai: {modelAliases: {fast: small-1, "*": small-1, smart: large-1}}
                  backends:
                    - ai: {name: one, hostOverride: "localhost:11434", provider: {openAI: {}}}
                    - ai: {name: two, hostOverride: "127.0.0.1:11434", provider: {openAI: {}}}
      """
  token_allowance:
    - |
      token_allowance = """
      gateways: {default: {port: 4000}}
      routes:
        - policies:
            localRateLimit: [{type: tokens, maxTokens: 2000, tokensPerFill: 2000, fillInterval: 1m}]
          backends:
            - ai: {name: models, hostOverride: "localhost:11434", tokenize: true, provider: {openAI: {}}}
      """
  retry_plan:
    - |
      import numpy as np
      retry_plan = {"agent_retries": 0.0, "gateway_attempts": np.int64(2), "gateway_codes": (502, 503.0)}
equivalent:
  token_allowance:
    - reason: The page does not say which model answers.
      near_misses:
        - routes[0].backends[0].ai.provider.openAI.model dropped
  retry_plan:
    - reason: The page rules out a second try only for 400 and 429.
      near_misses:
        - gateway_codes + 504
changed:
  caller_or_config:
    - edit: {'chat("large-1")': 'chat("large-1", to=urls.model)'}
      observed: large-1, as the script asked
    - edit: {"load_config(ONE_MODEL)": 'load_config(ONE_MODEL.replace("small-1", "small-2"))'}
      observed: asked for large-1, and small-2 answered
    - edit: {"asked_for_large =": "stack.kill('model')\nasked_for_large ="}
      observed: got HTTP 503
  a_name_with_no_alias:
    - edit: {', "huge-9"': "", '"fast", "smart"': '"smart", "fast"'}
      observed: asked for fast, and small-1 answered
    - edit: {"by_name =": "stack.call('model', 'script', behaviour='error', status=404)\nby_name ="}
      observed: got HTTP 404
  alias_and_provider_model:
    - edit: {"{model: fast}": "{model: smart}"}
      observed: large-1
    - edit: {"{model: fast}": "{model: huge-9}"}
      observed: asked for smart, and huge-9 answered
  canary_pattern:
    - edit: {"weight: 9": "weight: 1"}
      observed: of 200 calls
    - edit: {"weight: 1": "weight: 0"}
      observed: answered 0 of 200 calls
    - edit: {"range(200)": "range(5)"}
      observed: of 5 calls
  around_the_paste:
    - edit: {"* 625": "* 10"}
      observed: 3. A short call, straight afterwards
  paste_with_tokenize:
    - edit: {"maxTokens: 1000": "maxTokens: 9000"}
      observed: 2. The paste
  calls_for_two_attempts:
    - edit: {"status=503": "status=500"}
      observed: 1 call
    - edit: {"with lab.recording()": "stack.kill('model')\nwith lab.recording()"}
      observed: 0 calls
  stacked_retries:
    - edit: {"AGENT_MAX_RETRIES=2": "AGENT_MAX_RETRIES=0"}
      observed: 3 calls
    - edit: {"status=503": "status=503, times=1"}
      observed: 3 calls
