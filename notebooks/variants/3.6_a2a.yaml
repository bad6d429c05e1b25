state_after_a_denial:
  - prompt: You ask the agent to resolve an incident, and the task pauses for your approval. You $act. In which state does the task end?
    request: |
      paused = a2a.task(post(a2a.send("Resolve INC-004")))
      seen = {"The reply": post($body)}
    observe: state_in(seen["The reply"])
    why: A state describes the agent's work, and not whether you got what you first asked for. $reason
    cases:
      - act: reply **yes**, but the tool refuses because nobody has named the approver
        body: a2a.confirm(paused, rationale="The indexer has run.")
        expect: completed
        reason: The tool's refusal was one more result, and the agent went on to tell you about it.
      - act: send `tasks/cancel`
        body: a2a.rpc("tasks/cancel", id=paused["id"])
        expect: canceled
        after: legal_moves
        reason: A cancel ends the work itself. A *no* would only have been input, and the task would have completed.

legal_moves:
  - prompt: A task is `$state`. You send these three requests in order, and each names it by its id. Which does the agent accept?
    request: |
      $prepare
      task = a2a.task(post(a2a.send($text)))
      seen = {
          "get": post(a2a.rpc("tasks/get", id=task["id"])),
          "other": post($other),
          "cancel": post(a2a.rpc("tasks/cancel", id=task["id"])),
      }
    options: {get: Fetch it, other: $label, cancel: Cancel it}
    observe: "[name for name, reply in seen.items() if accepted(reply)]"
    why: $reason
    cases:
      - state: failed
        prepare: stack.call("model", "script", behaviour="error", status=400, times=1)
        text: QUESTION
        other: a2a.send("Try again", taskId=task["id"])
        label: "Send it the message: Try again"
        expect: [get]
        reason: "`failed` is terminal. The task can be read and will never change, so trying again takes a new task."
      - state: input-required
        prepare: ""
        text: RESTART
        other: a2a.confirm(task, rationale="Not now.", confirmed=False)
        label: Deny the restart that it asks about
        expect: [get, other]
        reason: "`input-required` is an interrupted state, so the task took your reply. That let it complete, and a terminal task cannot be canceled."

version_header:
  - prompt: Each of these goes to the address that the card gives for A2A $address. Which start a task?
    request: |
      interfaces = http.get(urls.agent + CARD).json()["supportedInterfaces"]
      address = {one["protocolVersion"]: one["url"] for one in interfaces if one["protocolBinding"] == "JSONRPC"}
      seen = {
          f"{body} {header}": http.post(
              address["$address"], json=a2a.send(QUESTION, body), headers={"A2A-Version": header} if header != "none" else {}
          )
          for body, header in [("0.3", "none"), ("0.3", "0.3"), ("1.0", "0.3"), ("1.0", "$last")]
      }
    options:
      0.3 none: A 0.3 body, with no header
      0.3 0.3: "A 0.3 body, with A2A-Version: 0.3"
      1.0 0.3: "A 1.0 body, with A2A-Version: 0.3"
      1.0 $last: A 1.0 body, with $label
    observe: "[name for name, reply in seen.items() if task_in(reply)]"
    why: The header decides the version, and no header means 0.3. The body has to be in that version, and the address makes no difference.
    cases:
      - {address: "1.0", last: "1.0", label: "A2A-Version: 1.0", expect: [0.3 none, 0.3 0.3, 1.0 1.0]}
      - {address: "0.3", last: none, label: no header, expect: [0.3 none, 0.3 0.3]}

old_reader_new_reply:
  - prompt: A client sends an A2A $version request, and the task completes. The client then tests `$line`. What does that line do?
    request: |
      reply = http.post(urls.agent, json=a2a.send(QUESTION, "$version"), headers={"A2A-Version": "$version"}).json()
      try:
          outcome = $line
      except KeyError:
          outcome = "KeyError"
      task = reply["result"].get("task", reply["result"])
      seen = {"The line gave": outcome, "Keys of result": list(reply["result"]), "State": task["status"]["state"]}
    options: {"True": It gives True, "False": "It gives False, with no error", KeyError: It raises KeyError}
    observe: outcome
    why: 0.3 puts the task straight in `result`, and spells the state `completed`. 1.0 wraps it in `task`, and spells the state `TASK_STATE_COMPLETED`. $reason
    cases:
      - {version: "1.0", line: 'reply["result"]["task"]["status"]["state"] == "completed"', expect: "False", reason: This line has the right path and the old spelling.}
      - {version: "0.3", line: 'reply["result"]["task"]["status"]["state"] == "completed"', expect: KeyError, reason: This line looks for a wrapper that 0.3 does not have.}

what_the_sdk_sends:
  - prompt: You give the SDK only the agent's origin, set `streaming=False` in its config, and call `send_message`. Which method does it send?
    edit: {"httpx_client=watched": "httpx_client=watched, streaming=False"}
    why: The SDK read the card and chose its 1.0 interface. It streams only if the card and your config both allow that, so here it sent one request and waited for the task.
    cases: [{expect: SendMessage}]
  - prompt: Someone removes the A2A 1.0 interfaces from the agent's card. You give the SDK that card, and call `send_message` with its default settings. Which method does it send?
    edit:
      "client = await create_client(urls.agent,": |-
        card = await A2ACardResolver(watched, urls.agent).get_agent_card()
            old = [one for one in card.supported_interfaces if one.protocol_version == "0.3"]
            del card.supported_interfaces[:]
            card.supported_interfaces.extend(old)
            client = await create_client(card,
      "import ClientConfig": import A2ACardResolver, ClientConfig
    why: The SDK takes its version from the card, and streams if the card allows that. So whoever can change a card can steer its clients.
    cases: [{expect: message/stream}]

price_of_a_hop:
  - prompt: The specialist is behind a hop. You send $count questions, and the agent delegates each of them once. How many tasks are stored, by the agent and the specialist together?
    request: |
      stack.start("specialist")
      stack.restart("agent", AGENT_SPECIALIST_URL=urls.specialist)
      before = counts()
      for _ in range($count):
          post(a2a.send(DELEGATE))
      seen = {f"New {name}": count - before[name] for name, count in counts().items()}
    observe: seen["New tasks stored"]
    why: Behind a hop, a delegation is an A2A message, so it starts a task of its own. Each of the $count questions left one task in the agent and one in the specialist. In-process there would be only the first.
    cases: [{count: 3, expect: 6}, {count: 2, expect: 4}]

specialist_is_down:
  - prompt: The specialist is behind a hop, and its process has been killed. You send $down questions that need it, and $up about a service's status, which do not. How many of your tasks end as `completed`?
    request: |
      stack.start("specialist")
      stack.restart("agent", AGENT_SPECIALIST_URL=urls.specialist)
      stack.kill("specialist")
      questions = [DELEGATE] * $down + [QUESTION] * $up
      seen = {f"{n}. {text}": post(a2a.send(text)) for n, text in enumerate(questions, 1)}
    observe: sum(state_in(reply) == "completed" for reply in seen.values())
    why: All of them. A dead specialist is a tool's error, and the agent completes the task by reporting it. So a count of completed tasks hides the outage, though $down answers hold no analysis.
    cases: [{down: 3, up: 2, expect: 5}, {down: 2, up: 4, expect: 6}]
