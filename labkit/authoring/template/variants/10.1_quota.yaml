# The review page asks a wrong prediction again, with other values. Each case fills in the names after a $.
# This file is optional. It is handed out, so delete it for an exam.
quota_burst:
  - prompt: The bucket holds 60 tokens. You fetch the card $count times at once. How many fetches are refused?
    edit: {"range(70)": range($count)}
    why: The first 60 of the $count take a token each. Any others are refused.
    cases:
      - {count: 85, expect: 25}
      - {count: 40, expect: 0}

quota_message:
  - prompt: The bucket holds 60 tokens. You fetch the card $count times, and then send a message. What happens?
    edit: {"range(60)": range($count)}
    why: Fetches and messages share the bucket, and $count fetches leave $left.
    cases:
      - {count: 59, left: one token, expect: completed}
      - {count: 75, left: no token, expect: refused}

quota_still_open:
  - prompt: The agent's route has 60 tokens, and you fetch its card $count times. Which of these then get `200 OK`?
    edit: {"range(60)": range($count)}
    why: Only the card through the gateway needs one of those tokens, and $count fetches leave $left.
    cases:
      - {count: 30, left: thirty, expect: [card, direct, models]}
      - {count: 90, left: none, expect: [direct, models]}

quota_card:
  - prompt: You fetch the card from the agent, and then through a gateway with $change. Which fields differ?
    edit: {"stack.reset()": "stack.reset()\nstack.load_config(stack.config.replace($old, $new))"}
    why: The `a2a` policy rewrites the card's addresses. No other policy touches the card.
    cases:
      - {change: a bucket of 5 tokens, old: '": 60\n"', new: '": 5\n"', expect: ["supportedInterfaces[].url"]}
      - {change: no `a2a` policy, old: '"a2a: {}"', new: '""', expect: []}

quota_routes:
  - prompt: You ask the agent *$question* In which order does the gateway first call these?
    edit: {"Which incidents are open?": $question}
    why: Whatever you ask, the agent lists its tools first, so that it can offer them to the model.
    cases:
      - {question: "How is the checkout service?", expect: [agent, tools, model]}
      - {question: "What is your name?", expect: [agent, tools, model]}
