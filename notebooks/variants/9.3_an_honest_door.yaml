door_completes:
  - prompt: The door's card lists the skills `escalation-path`, `maintenance-window` and `severity-levels`, which take no arguments. It offers A2A 0.3 and 1.0, and no streaming. Which of these end in a completed task?
    request: |
      one_zero = {"A2A-Version": "1.0"}
      seen = {
          "first": http.post(urls.door, json=a2a.send("$first")),
          "second": http.post(urls.door, json=a2a.send("$second", "1.0"), headers=one_zero),
          "streamed": http.post(urls.door, json=a2a.stream("severity-levels", "1.0"), headers=one_zero),
      }
    options: {first: "As A2A 0.3, the text: $first", second: "As A2A 1.0, the text: $second", streamed: "As an A2A 1.0 stream, the text: severity-levels"}
    observe: "[name for name, reply in seen.items() if state_in(reply) == 'completed']"
    why: What the card lists works, in either version, and that is a skill's id alone. Anything else gets an error that a program can act on, and so does a stream.
    cases:
      - {first: maintenance-window, second: When is the maintenance window?, expect: [first]}
      - {first: maintenance-window tomorrow, second: severity-levels, expect: [second]}

door_distinct_answers:
  - prompt: You ask for $names, each over A2A, MCP and REST. Once each is out of its envelope, how many **different** answers are among the $total?
    edit:
      "six = ask_three_ways(\"maintenance-window\")\nstack.restart(\"door\")\n": ""
      "six += [(f\"{way}, after the restart\", answer) for way, answer in ask_three_ways(\"maintenance-window\")]": "seen = {f\"{skill}, by {way}\": answer for skill in $skills for way, answer in ask_three_ways(skill)}"
    observe: sum(answer not in list(seen.values())[:place] for place, answer in enumerate(seen.values()))
    why: One for each skill. A2A, MCP and REST are three envelopes around one function, so the way that you ask cannot change the answer.
    cases:
      - {names: "`escalation-path` and `severity-levels`", skills: '["escalation-path", "severity-levels"]', total: six, expect: 2}
      - {names: all three of the door's skills, skills: '["escalation-path", "severity-levels", "maintenance-window"]', total: nine, expect: 3}

door_task_lookup:
  - prompt: The door has just returned a completed task. You send `$method` with $which. What comes back?
    edit: {'a2a.rpc("tasks/get", id=task["id"])': 'a2a.rpc("$method", id=$id)'}
    why: $reason
    cases:
      - {method: tasks/cancel, which: that task's id, id: 'task["id"]', expect: not_found, reason: "The door knows the method, but it keeps no task, so even one that it has just returned is not found."}
      - {method: tasks/fetch, which: that task's id, id: 'task["id"]', expect: no_method, reason: "A2A has no such method, so the door never looked for the task. `tasks/get` would have got *task not found*, because the door keeps nothing."}

door_not_in_operation:
  - prompt: You start the door with `DOOR_IN_OPERATION=$value` and `DOOR_PUBLIC_URL=https://door.example/`, an address at which nothing answers. What happens?
    request: |
      try:
          stack.restart("door", DOOR_IN_OPERATION=$value, DOOR_PUBLIC_URL="https://door.example/")
          outcome = [one["url"] for one in http.get(urls.door + a2a.CARD_PATH).json()["supportedInterfaces"]]
      except StackError as error:
          outcome = error
      seen = {"Its card's addresses, or its error": outcome}
    options: {empty: "It starts, and its card lists no interface", refuses: "It does not start, and serves no card", public: "It starts, and its card gives that address"}
    observe: >-
      "refuses" if isinstance(outcome, StackError) else "empty" if not outcome
      else "public" if set(outcome) == {"https://door.example/"} else str(outcome)
    why: Honest and valid are separate tests. $reason
    cases:
      - {value: "True", expect: public, reason: "Validation checks the card's fields and calls no address, so this card is valid, though it is not true."}
      - {value: "False", expect: refuses, reason: "A door that is not in operation lists no interface, whatever address it is given. A2A requires one, so it will not serve that card."}

door_signature_survives:
  - prompt: $story You fetch the signed card from the door and through the gateway. Which copy verifies?
    edit: {'stack.restart("door", DOOR_SIGNING_KEY=cards.key_file(stack, "door-1"))': "$change\nstack.restart(\"door\", DOOR_SIGNING_KEY=cards.key_file(stack, \"door-1\")$setting)"}
    why: A signature holds only while the card says what it said when it was signed. $reason
    cases:
      - {story: You take the `a2a` policy off the gateway's route., change: 'stack.load_config(stack.config.replace("a2a: {}", "{}"))', setting: "", expect: both, reason: "It is that policy which rewrites addresses, so this gateway changed nothing. The price is that the card leads callers round it."}
      - {story: "The door signs a card that names `https://door.example/`, and the gateway keeps its `a2a` policy.", change: "", setting: ', DOOR_PUBLIC_URL="https://door.example/"', expect: door, reason: "The door's copy is as it was signed, wherever it was fetched. The gateway put its own address in the other."}

door_address_to_sign:
  - prompt: The door signs a card with the address `http://$signed:PORT/`, where PORT is the gateway's. The gateway has its `a2a` policy. Whose copy verifies?
    request: |
      port = urls.gateway_a2a.rpartition(":")[2]
      stack.restart("door", DOOR_PUBLIC_URL=f"http://$signed:{port}/", DOOR_SIGNING_KEY=cards.key_file(stack, "door-1"))
      copies = {
          name: http.get(urls.gateway_a2a + a2a.CARD_PATH, headers={"Host": f"{name}:{port}"}).json()
          for name in ("127.0.0.1", "localhost", "door.lab.test")
      }
      keys = http.get(f"{urls.door}/.well-known/jwks.json").json()
      seen = {name: f"The card names {card['supportedInterfaces'][0]['url']}" for name, card in copies.items()}
    options:
      127.0.0.1: A caller who reaches the gateway as 127.0.0.1
      localhost: A caller who reaches the gateway as localhost
      door.lab.test: A caller who reaches the gateway as door.lab.test
    observe: "[name for name, card in copies.items() if cards.signature_holds(card, keys)]"
    why: The gateway writes the name that each caller used into the card. That changes nothing only for a caller who used `$signed`. So a signed card has one public name.
    cases: [{signed: localhost, expect: [localhost]}, {signed: door.lab.test, expect: [door.lab.test]}]
