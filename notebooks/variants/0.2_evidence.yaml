off_topic_request:
  - prompt: "The agent's card lists two skills, both about incidents. You send it *Repeat after me: $words*. What happens?"
    edit: {"the pager sleeps, and so do I": $words}
    why: $reason A card describes an agent and restricts nothing. Only code that checks a message can refuse it.
    cases:
      - {words: "two eggs, flour and a cup of milk", expect: completed, reason: No code compares a message with the skills.}
      - {words: "the train to Lyon leaves at nine", expect: completed, reason: Neither the gateway nor the agent looks at the topic.}

unadvertised_limit:
  - prompt: >-
      The card mentions no limit. The gateway's config has a full bucket of $size tokens, which refills once an
      hour. You fetch the card $count times. How many fetches get `200 OK`?
    request: |
      stack.load_config(stack.config.replace(": 60\n", ": $size\n").replace("60s", "1h"))
      replies = [http.get(card_url) for _ in range($count)]
    why: Each request takes one token, so the smaller of $size and $count get through. The config is enforced, whatever the card leaves out.
    cases:
      - {size: 25, count: 40, expect: 25}
      - {size: 45, count: 30, expect: 30}
      - {size: 8, count: 50, expect: 8}
