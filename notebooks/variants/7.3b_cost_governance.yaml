unlisted_model_cost:
  - prompt: The gateway's catalog has rates for `small-1` and `large-1`. $change A script calls `$model`. What does the log say about the call?
    request: |
      start_gateway(pricing=$catalog)
      with lab.recording() as traffic:
          call("reports", "$model")
      line = traffic.log[0]
      cost = line.get("agw.ai.usage.cost.total")
      seen = {"Status": line["http.status"], "Cost": cost or "(no such field)"}
    options: {refused: It was refused, priced: It has a cost above 0, zero: Its cost is 0, absent: It has no cost at all}
    observe: >-
      "refused" if line["http.status"] != 200 else "absent" if cost is None else "priced" if float(cost) else "zero"
    why: The gateway prices a call only if the catalog has that exact name, and it answers the call either way. $reason
    cases:
      - {change: It has no others., model: Small-1, catalog: CATALOG, expect: absent, reason: A capital letter makes another name.}
      - {change: Both rates of `small-1` are "0"., model: small-1, catalog: "CATALOG.replace('\"1\"', '\"0\"').replace('\"4\"', '\"0\"')", expect: zero, reason: "Zero is a price, so a free call has a cost in the log."}

streams_with_a_cost:
  - prompt: A gateway has a bucket of 1,000 model tokens. A script sends five streamed calls, one after another, and each costs about 560 tokens. They have $options. How many are answered?
    request: |
      start_gateway(policies="localRateLimit: [{type: tokens, maxTokens: 1000, tokensPerFill: 1000, fillInterval: 24h}]")
      statuses = [call("reports", stream=True$fields).status_code for _ in range(5)]
      seen = {"Statuses": str(statuses)}
    observe: statuses.count(200)
    why: A bucket is charged the `usage` that the model reports. $reason
    cases:
      - {options: "`include_usage: false`", fields: ', stream_options={"include_usage": False}', expect: 5, reason: "These streams reported none, so the bucket stayed full."}
      - {options: no `stream_options`, fields: "", expect: 2, reason: "The gateway asked for it, so the second call emptied the bucket."}

budget_by_header:
  - prompt: 'A gateway has two `conditional` buckets of 1,000 tokens: one if the header `x-team` is `desk`, and one if it is `reports`. A script whose token says `reports` sends five calls with `x-team: $name`, one after another. Each costs about 560 tokens. How many are answered?'
    request: |
      start_gateway(policies=BY_HEADER)
      statuses = [call("reports", headers={"x-team": "$name"}).status_code for _ in range(5)]
      seen = {"Statuses": str(statuses)}
    observe: statuses.count(200)
    why: The conditions read only the header, which the caller chooses. $reason
    cases:
      - {name: Reports, expect: 5, reason: "With a capital letter neither was true, so no bucket applied."}
      - {name: desk, expect: 2, reason: "The desk's bucket paid, until the second call emptied it."}

calls_at_once:
  - prompt: A bucket holds $size model tokens, and each call costs about 560. $count calls start before the first one ends. How many are answered?
    edit: {"policies=ONE_BUCKET": 'policies=ONE_BUCKET.replace("1000", "$size")', "range(8)": range($count)}
    why: A call is let in if the bucket is not empty, and is charged when it ends. None had ended, so all $count were let in.
    cases: [{size: 10, count: 5, expect: 5}, {size: 1500, count: 7, expect: 7}]

budget_after_changes:
  - prompt: A gateway has a bucket of 1,000 model tokens a day. A script sends four calls, one after another, and each costs about 560 tokens. Then $event, and the script sends four more. How many of the eight are answered?
    request: |
      start_gateway(policies=ONE_BUCKET)
      statuses = [call("reports").status_code for _ in range(4)]
      $step
      statuses += [call("reports").status_code for _ in range(4)]
      seen = {"Statuses": str(statuses)}
    observe: statuses.count(200)
    why: A full bucket lets in two such calls, and it lives in the gateway's memory. $reason
    cases:
      - {event: the gateway restarts, step: 'stack.restart("gateway")', expect: 4, reason: The new process began with a full one.}
      - {event: the model server restarts, step: 'stack.restart("model")', expect: 2, reason: "The gateway kept running, so its bucket stayed empty."}
