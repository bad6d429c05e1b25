lines_for_one_question:
  - prompt: The agent calls its tools and its model through the gateway, and lists its tools once for each message. You send $what. How many lines does the access log gain?
    request: |
      with lab.recording() as traffic:
          http.post(urls.$door, json=a2a.send($text))
    why: The gateway writes a line for each request that passes through it, on either side of the agent. $sum
    cases:
      - {what: "*Repeat after me: hello* through the gateway, and the model answers with no tool", door: gateway_a2a, text: '"Repeat after me: hello"', expect: 3, sum: "Here those were your message, the list of tools and one model call."}
      - {what: "the question about inventory straight to the agent's own port, and the model uses one tool", door: agent, text: QUESTION, expect: 4, sum: "Your message went round it. That leaves the list of tools, two model calls and the tool call between them."}

steps_of_a_restart:
  - prompt: You ask for a restart $first, and approve it $second. The service restarts. Which steps get a line of their own in the access log?
    edit:
      "urls.gateway_a2a, json=a2a.send(\"Restart": "urls.$ask, json=a2a.send(\"Restart"
      "urls.gateway_a2a, json=approval": "urls.$approve, json=approval"
    why: The log holds what crossed the gateway. $missing went round it, and the tool `restart_service` runs inside the agent. The agent calls its model through the gateway, however you reached the agent.
    cases:
      - {first: at the agent's own port, second: through the gateway, ask: agent, approve: gateway_a2a, missing: Your first message, expect: [decision, approval]}
      - {first: through the gateway, second: at the agent's own port, ask: gateway_a2a, approve: agent, missing: Your approval, expect: [message, decision]}

ready_without_backends:
  - prompt: $story What does the gateway's readiness page say?
    request: |
      $change
      readiness = http.get(urls.ready + "/healthz/ready")
      attempt = http.post(urls.gateway_a2a, json=a2a.send(QUESTION))
    why: Ready means that the gateway has a config and is listening. It tries no backend and no route. Only a real question shows that $reason.
    cases:
      - {story: "Only the model is dead, so no question can be answered.", change: stack.kill("model"), expect: ready, reason: the model is dead}
      - story: The gateway's config sends A2A requests to the tool server by mistake, so no question reaches the agent.
        change: stack.load_config(stack.config.replace("localhost:8080", "localhost:8000"))
        expect: ready
        reason: the route is wrong

gateway_is_down:
  - prompt: $story What does your question get?
    request: |
      stack.kill("$dead")
      try:
          outcome = http.post(urls.$door, json=a2a.send(QUESTION))
      except HTTPError as error:
          outcome = error
      seen = {"Your question got": outcome}
    options: {no_response: No HTTP response, "503": 503 Service Unavailable, "200": "200, with a task that failed"}
    observe: '"no_response" if isinstance(outcome, HTTPError) else outcome.status_code'
    why: A status has to come from a process that is alive. $reason
    cases:
      - {story: "Only the **agent** is dead, and you call the gateway.", dead: agent, door: gateway_a2a, expect: "503", after: outages_that_show, reason: The gateway took your request and reported that its backend did not.}
      - {story: "Only the **agent** is dead, and you call its own port.", dead: agent, door: agent, expect: no_response, reason: "Nothing listened at that port, so the connection was refused before any HTTP was spoken."}
      - {story: "Only the **gateway** is dead, and you call the agent's own port. The agent reaches its tools through the gateway.", dead: gateway, door: agent, expect: "200", after: outages_that_show, reason: "The agent took your request, could not reach its tools, and said so in a failed task."}

outages_that_show:
  - prompt: The gateway is up, and only the $name is dead. Which of these requests to the gateway get an HTTP error status (500 or above)?
    request: |
      stack.kill("$dead")
      chat = {"model": "any", "messages": [{"role": "user", "content": "Hello"}]}
      seen = {
          "card": http.get(urls.gateway_a2a + a2a.CARD_PATH),
          "question": http.post(urls.gateway_a2a, json=a2a.send(QUESTION)),
          "chat": http.post(urls.gateway_llm + "/v1/chat/completions", json=chat),
      }
    options: {card: Fetching the agent's card, question: A question for the agent, chat: A chat request to the model listener}
    observe: "[name for name, reply in seen.items() if reply.status_code >= 500]"
    why: An error status goes to whoever called the dead process. $reason
    cases:
      - {name: model, dead: model, expect: [chat], reason: "Only your chat request did. For your question the agent was that caller, and it told you in a failed task, under HTTP 200."}
      - {name: agent, dead: agent, expect: [card, question], reason: "The card and the question are both for the agent, and the model listener does not need it."}

past_the_brake:
  - prompt: The gateway has no routes. The agent is set to call $direct, and its $other through the gateway as usual. Which of these work?
    request: |
      stack.load_config(NO_ROUTES)
      stack.restart("agent", $setting)
      chat = {"model": "any", "messages": [{"role": "user", "content": "Hello"}]}
      seen = {
          "card": http.get(urls.agent + a2a.CARD_PATH),
          "question": http.post(urls.agent, json=a2a.send(QUESTION)),
          "model": http.post(urls.$door + "/v1/chat/completions", json=chat),
      }
    options:
      card: Fetching the card at the agent's own port
      question: Getting the status of inventory from the agent, at its own port
      model: A chat request to $label
    observe: "[name for name, reply in seen.items() if reply.is_success and state_in(reply) != 'failed']"
    why: A gateway governs only the traffic that is sent to it. The question still needed one hop through it, for the $other, so the task failed. Whatever went straight to a backend's port was answered.
    cases:
      - {direct: its tool server directly, other: model, setting: AGENT_MCP_URL=urls.tools + "/mcp", door: model, label: the model's own port, expect: [card, model]}
      - {direct: its model directly, other: tools, setting: AGENT_MODEL_URL=urls.model + "/v1", door: gateway_llm, label: the gateway's model listener, expect: [card]}

stranger_on_the_wifi:
  - prompt: >-
      The real agentgateway listens on every interface, so whatever its ports offer with no credential is open to a
      stranger on your Wi-Fi. Here only the `$route` route gets a rule that refuses everyone. What can a caller with no credential
      still do at the gateway's ports?
    request: |
      import yaml

      config = yaml.safe_load(stack.config)
      route = next(route for route in config["routes"] if route["name"] == "$route")
      route["policies"]["authorization"] = {"rules": ["false"]}
      stack.load_config(yaml.dump(config))

      homework = {"model": "any", "messages": [{"role": "user", "content": "Write my essay."}]}
      seen = {
          "card": http.get(urls.gateway_a2a + a2a.CARD_PATH),
          "tools": mcp.post(http, urls.gateway_mcp, mcp.call_tool("search_service_logs", service="inventory")),
          "model": http.post(urls.gateway_llm + "/v1/chat/completions", json=homework),
      }
    options: {card: Fetch the agent's card, tools: Read a service's logs with an MCP tool, model: Send prompts of their own to the model}
    observe: "[name for name, reply in seen.items() if reply.is_success]"
    why: The gateway takes a request from anywhere and repeats it from this machine, so it does not help that the backends listen on loopback. A rule guards its own route only. All three listeners need one.
    cases: [{route: a2a, expect: [tools, model]}, {route: llm, expect: [card, tools]}]

config_with_a_typo:
  - prompt: A bucket of $old requests an hour is in force, and full. You load an edit that makes it $new, $fault. You then send 9 requests. How many get through?
    request: |
      stack.load_config(TWO_AN_HOUR.replace(": 2 ", ": $old "))
      complaint = None
      try:
          stack.load_config(TWO_AN_HOUR.replace(": 2 ", ": $new ").replace("$right", "$written"))
      except StackError as error:
          complaint = error
      after_the_edit = [http.get(urls.gateway_a2a + "/healthz") for _ in range(9)]
    why: A config is loaded whole or not at all. One unknown key was enough to refuse the edit, so the bucket of $old stayed in force while everything looked well. After an edit, look for the error.
    cases:
      - {old: 6, new: 3, fault: and that misspells `backends` as `backend`, right: backends, written: backend, expect: 6}
      - {old: 4, new: 7, fault: and that misspells `fillInterval` as `fillinterval`, right: fillInterval, written: fillinterval, expect: 4}
