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
    - source: |
        model_menu = """
        gateways:
          default: {port: 4000}
        routes:
          - policies:
              ai:
                modelAliases:
                  smart: large-1
                  fast: small-1
            backends:
              - ai:
                  name: models
                  hostOverride: localhost:11434
                  provider:
                    openAI: {}
        """
      feedback: Asking for large-1
    - source: |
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
                    openAI: {model: small-1}
        """
      feedback: Asking for smart
  token_allowance:
    - source: |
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
                  provider:
                    openAI: {model: small-1}
        """
      feedback: The model answered it
    - source: |
        token_allowance = """
        gateways:
          default: {port: 4000}
        routes:
          - policies:
              localRateLimit:
                - type: tokens
                  maxTokens: 2000
                  tokensPerFill: 1000
                  fillInterval: 60s
            backends:
              - ai:
                  name: models
                  hostOverride: localhost:11434
                  tokenize: true
                  provider:
                    openAI: {model: small-1}
        """
      feedback: in the next minute
    - source: |
        token_allowance = """
        gateways:
          default: {port: 4000}
        routes:
          - policies:
              localRateLimit:
                - type: requests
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
      feedback: before it reaches the model
  retry_plan:
    - source: |
        retry_plan = {"agent_retries": 2, "gateway_attempts": 2, "gateway_codes": [503]}
      feedback: 'Calls received: 9'
    - source: |
        retry_plan = {"agent_retries": 2, "gateway_attempts": 0, "gateway_codes": []}
      feedback: A script calls, and the model server fails twice
    - source: |
        retry_plan = {"agent_retries": 0, "gateway_attempts": 2, "gateway_codes": [429, 503]}
      feedback: always answers 429
