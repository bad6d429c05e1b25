caller_or_config:
  - prompt: The provider in the config $pin. A script asks the gateway for `small-2`. Which model answers?
    request: |
      stack.load_config(ONE_MODEL.replace("{model: small-1}", "$provider"))
      reply = chat("small-2")
      seen = {"Status": reply.status_code, "The reply's model": reply.json().get("model")}
    options: {small-2: small-2, large-1: large-1, refused: "No model: the call is refused"}
    observe: reply.json()["model"] if reply.is_success else "refused"
    why: $reason Go by the name that came back.
    cases:
      - {pin: names the model `large-1`, provider: "{model: large-1}", expect: large-1, reason: "A pin rewrites every request, with no warning, even if the script asked for something cheaper."}
      - {pin: names no model, provider: "{}", expect: small-2, reason: "With no pin, the script's own choice goes through."}

a_name_with_no_alias:
  - prompt: The aliases are `fast` for `small-1`, and `smart` for `large-1`. There is no pin. A script asks for `$name`. What happens?
    request: |
      stack.load_config(ALIASES)
      reply = chat("$name")
      seen = {"Status": reply.status_code, "The reply's model": reply.json().get("model")}
    options: {refused: The gateway refuses the call, $other: It goes to $other, $name: "It goes to $name, unchanged"}
    observe: reply.json()["model"] if reply.is_success else "refused"
    why: Aliases translate, and do not restrict. `$name` is not an alias, so it went on as it was.
    cases: [{name: large-2, other: large-1, expect: large-2}, {name: faster, other: small-1, expect: faster}]

alias_and_provider_model:
  - prompt: The aliases are `fast` for `small-1`, and `smart` for `large-1`. The provider's model is `$pin`. A script asks for `$asked`. Which name reaches the model server?
    request: |
      stack.load_config(ALIASES.replace("openAI: {}", "openAI: {model: $pin}"))
      reply = chat("$asked")
      seen = {"Status": reply.status_code, "The reply's model": reply.json().get("model")}
    observe: reply.json()["model"]
    why: The pin comes first, and then the aliases. $reason A pin is never a default, because the caller's choice plays no part.
    cases:
      - {pin: smart, asked: fast, expect: large-1, reason: "`fast` became `smart`, and `smart` became `large-1`."}
      - {pin: small-1, asked: smart, expect: small-1, reason: "`smart` became `small-1`, which is not an alias."}

canary_pattern:
  - prompt: The weights are $stable for `small-1` and $canary for `small-2`. You send 200 identical calls over one connection. Which of them does `small-2` answer?
    request: |
      stack.load_config(CANARY.replace("weight: 1", "weight: $canary").replace("weight: 9", "weight: $stable"))
      answered_by = [chat("fast").json()["model"] for _ in range(200)]
      places = [place for place, model in enumerate(answered_by) if model == "small-2"]
      seen = {"small-2 answered": len(places), "Each call, with # for small-2": "".join(".#"[n in places] for n in range(200))}
    options: {in_turn: "Exactly $share, at even intervals", sticky: "All or none: you are one caller", scattered: "About $share, at uneven intervals", block: "Exactly $share, one after another"}
    observe: >-
      "sticky" if len(places) in (0, 200) else "block" if places[-1] - places[0] < len(places)
      else "in_turn" if len({b - a for a, b in zip(places, places[1:])}) == 1 else "scattered"
    why: Each call is a fresh draw, with a chance of $canary in $stable + $canary. The gateway remembers neither the caller nor whose turn it is.
    cases: [{stable: 1, canary: 1, share: 100, expect: scattered}, {stable: 6, canary: 2, share: 50, expect: scattered}]

around_the_paste:
  - prompt: "The bucket holds 1,000 tokens, with `tokenize: false`. You send $count calls within a minute, one after another, and each costs about $cost tokens. How many are answered?"
    request: |
      stack.load_config(TOKEN_BUCKET)
      replies = [chat("fast", "pool " * $words) for _ in range($count)]
      seen = {
          f"Call {n}": f"answered, for {reply.json()['usage']['total_tokens']} tokens" if reply.is_success else reply
          for n, reply in enumerate(replies, 1)
      }
    observe: sum(reply.is_success for reply in replies)
    why: The gateway lets in any call while the bucket has something in it, and charges afterwards. $reason The bucket refuses the next call, and not the one that overspends.
    cases:
      - {count: 5, cost: 400, words: 245, expect: 3, reason: "About 200 were left after two calls, so a third got in."}
      - {count: 4, cost: 700, words: 485, expect: 2, reason: "About 300 were left after one call, so a second got in."}

paste_with_tokenize:
  - prompt: "The bucket holds 1,000 tokens, with `tokenize: true`. You send $count calls within a minute, one after another. Each has a prompt of about $cost tokens, and a very short answer. How many are answered?"
    request: |
      stack.load_config(TOKEN_BUCKET.replace("tokenize: false", "tokenize: true"))
      stack.call("model", "script", behaviour="say", text="OK")
      replies = [chat("fast", "the " * $cost) for _ in range($count)]
      seen = {
          f"Call {n}": f"answered, for {reply.json()['usage']['total_tokens']} tokens" if reply.is_success else reply
          for n, reply in enumerate(replies, 1)
      }
    observe: sum(reply.is_success for reply in replies)
    why: The prompt is now charged before the call, so a call gets in only if its whole prompt fits. $reason
    cases:
      - {count: 5, cost: 400, expect: 2, reason: "About 200 were left after two calls, which is too few for a third."}
      - {count: 4, cost: 700, expect: 1, reason: "About 300 were left after one call, which is too few for a second."}

calls_for_two_attempts:
  - prompt: "The retry policy has `attempts: $attempts` and `codes: [503]`. The model server answers every call with $status. A script sends one call. How many does the model server receive?"
    edit: {"attempts: 2": "attempts: $attempts", "status=503": status=$status}
    why: "`attempts` counts the retries, which come on top of the first try, and only a listed status is retried. $reason"
    cases:
      - {attempts: 4, status: 503, expect: 5, reason: That makes one try and four retries.}
      - {attempts: 3, status: 500, expect: 1, reason: 500 is not on the list.}
      - {attempts: 1, status: 503, expect: 2, reason: That makes one try and one retry.}

stacked_retries:
  - prompt: "The gateway's retry policy has `attempts: $attempts`, and the agent has `AGENT_MAX_RETRIES=$retries`. The model server answers every call with 503, which both of them retry. You send the agent one message. How many calls does the model server receive?"
    edit: {"attempts: 2": "attempts: $attempts", "AGENT_MAX_RETRIES=2": AGENT_MAX_RETRIES=$retries}
    why: Neither layer knows of the other, so their tries multiply. The agent tries $agent times, and the gateway makes $gateway calls for each. Retry in one layer only.
    cases:
      - {attempts: 3, retries: 1, agent: 2, gateway: 4, expect: 8}
      - {attempts: 1, retries: 4, agent: 5, gateway: 2, expect: 10}
