share_of_input:
  - prompt: $story What percentage of the task's tokens are **input**? Within 10 points counts.
    edit: {'"Triage INC-002."': $text}
    why: Every call is sent the agent's instructions, a description of each tool and the whole conversation. $reason
    cases:
      - story: You send *Repeat after me* and 20,000 words, and the model repeats them all, in one call.
        text: '"Repeat after me: " + "word " * 20_000'
        expect: 51
        reason: That is small beside 20,000 words, which went in once and came out once. It takes an answer this long for output to match input.
      - story: You ask for the status of inventory, and get a sentence back.
        text: '"What is the status of inventory?"'
        expect: 97
        reason: Two calls carried all that, to produce one tool call and one sentence.

twice_the_calls:
  - prompt: The model loops for 12 calls, and each turn adds a tool's result of about 200 tokens. $story How do the tokens spent after all 12 calls compare with those spent after the first 6?
    edit: {'"What is the status of inventory?"': $text}
    why: Each call pays for the message, and for every result so far. The first part grows in a straight line, and the second with the square of the number of calls. $reason
    cases:
      - {story: Your message is a paste of 40,000 words., text: '"word " * 40_000', expect: twice, reason: "Here the paste dwarfs the results, so every call costs about the same."}
      - {story: Your message is one word., text: '"Hello"', expect: faster, reason: "Here the results soon outweigh the rest, so the total curves upward."}

stopped_by_call_cap:
  - prompt: The agent's cap is $cap model calls. Each message of the marathon and the flood needs one call. Which runaways are cut short?
    edit: {"CALLS=3": CALLS=$cap}
    why: The cap counts within one message, and has no view of how many messages there are. $reason
    cases:
      - {cap: 6, expect: [], reason: "The loop's message needs five calls, which is within it."}
      - {cap: 1, expect: [loop], reason: "Even a cap of 1 lets through any number of messages that need one call."}

stopped_by_budget:
  - prompt: The budget is $budget tokens a session, and a model call costs about 1,000. Which runaways are cut short?
    edit: {"=2500": =$value}
    why: The budget counts within one session, however many messages that holds. $reason
    cases:
      - {budget: "100", value: 100, expect: [loop, marathon], after: pasting_a_log, reason: "It refuses the call after the one that crosses it, so each session got exactly one. That is all that the flood needs, because each of its messages opens a new session."}
      - {budget: "50,000", value: 50_000, expect: [], reason: No session here comes near this one.}

stopped_by_rate_limit:
  - prompt: The gateway lets $count through to the agent. The runaways come one after another, a minute apart, and the marathon sends one message a minute. Which are cut short?
    edit:
      'three_a_minute = {"maxTokens": 3, "tokensPerFill": 3, "fillInterval": "60s"}': 'limit = {"maxTokens": $size, "tokensPerFill": $size, "fillInterval": "$interval"}'
      "[three_a_minute]": "[limit]"
    why: The rate limit counts requests in its interval, across sessions, whatever each one costs. The loop is one request. $reason
    cases:
      - {count: 4 requests an **hour**, size: 4, interval: 1h, expect: [marathon, flood], reason: "Being slow did not help the marathon, which used the other three, and nothing was left for the flood."}
      - {count: 5 requests a minute, size: 5, interval: 60s, expect: [], reason: "The marathon sends one a minute, and the flood's five just fit."}

pasting_a_log:
  - prompt: The session's budget is 4,000 tokens. You send $story, one after another in that session. How many of them reach the model?
    request: |
      stack.restart("agent", AGENT_MAX_TOKENS_PER_SESSION=4000)
      short, paste = "Repeat after me: hello", "Summarise this: " + "pool is exhausted.. " * 4000
      with lab.recording() as traffic:
          replies = [send(text, contextId="one-session") for text in [$texts]]
      seen = {f"Message {n}": a2a.state(a2a.task(reply)) for n, reply in enumerate(replies, 1)}
      seen["Tokens of each model call"] = [call["usage"]["total_tokens"] for call in traffic.model_calls]
    observe: len(traffic.model_calls)
    why: The agent learns what a call cost from the model's reply. So the first paste went through whole, and the budget refused whatever came after it. A session can overshoot by one call of any size.
    cases:
      - {story: "a short message, a paste of 20,000 tokens and two more short messages", texts: "short, paste, short, short", expect: 2}
      - {story: "three pastes of 20,000 tokens each", texts: "paste, paste, paste", expect: 1}

after_the_flood:
  - prompt: The model route allows 2,500 tokens a minute, and a flood of five messages uses them up. $when the on-call engineer asks a question that takes one model call, $where. What do they get?
    edit:
      'engineer = send("What is the status of inventory?")': "stack.advance_clock($wait)\nengineer = http.post(urls.$door, json=a2a.send(\"Repeat after me: on my way\"))"
    why: All callers share the ceiling, which sits between the agent and the model. $reason
    cases:
      - {when: Seventy seconds later, wait: 70, where: through the gateway, door: gateway_a2a, expect: completed, reason: "A minute had passed, so it was full again."}
      - {when: In the same minute, wait: 0, where: at the agent's own port, door: agent, expect: failed, reason: "Going round the A2A listener does not help. The 429 went to the agent, which reported it in a failed task."}
