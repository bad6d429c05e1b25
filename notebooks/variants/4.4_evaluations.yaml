confident_model:
  - prompt: The case wants the state `completed`, one call of `get_service_status` for inventory, and the word *degraded* in the answer. The model $does, and says *$text* Which checks pass?
    request: |
      $call
      stack.call("model", "script", behaviour="say", text="$text")
      confident = run_case(status_case, http, urls.agent)
    why: Each check looks at one thing. The state says that the agent finished, the answer check finds a word, and only the trajectory shows what the model looked up. $reason
    cases:
      - does: calls that tool for inventory
        call: 'stack.call("model", "script", behaviour="call", tool="get_service_status", arguments={"name": "inventory"})'
        text: All is well.
        expect: [state, trajectory]
        reason: This model looked, and then said something else.
      - does: calls that tool for checkout
        call: 'stack.call("model", "script", behaviour="call", tool="get_service_status", arguments={"name": "checkout"})'
        text: Inventory is degraded.
        expect: [state, answer]
        reason: This model was right by luck, because it looked at another service.

two_wordings:
  - prompt: The case wants one call of `get_service_status` for inventory, and the word *degraded* in the answer. The model makes that call, and learns that inventory is degraded. Which of these answers pass the whole case?
    request: |
      worded = {}
      for name, text in {"first": "$one", "second": "$two"}.items():
          stack.reset()
          stack.call("model", "script", behaviour="call", tool="get_service_status", arguments={"name": "inventory"})
          stack.call("model", "script", behaviour="say", text=text)
          worded[name] = run_case(status_case, http, urls.agent)
      seen = {name: "passes" if result.passed else "fails" for name, result in worded.items()}
    options: {first: $one, second: $two}
    observe: "[name for name, verdict in seen.items() if verdict == 'passes']"
    why: The check looks for one word, and knows nothing of meaning. $reason Keep text checks for things with one spelling, such as an incident's id.
    cases:
      - {one: "Checkout is degraded, and inventory is fine.", two: Inventory shows degradation., expect: [first], reason: "The false answer has the word, and the true one does not."}
      - {one: Inventory is degraded., two: I cannot tell whether it is degraded., expect: [first, second], reason: "Both have the word, though only one answers the question."}

scoring_half_an_answer:
  - prompt: The case wants the word *degraded*. The model writes *Inventory is degraded and needs a restart*, and $ending. On which transport does the **answer** check pass?
    request: |
      stack.call("model", "script", behaviour="say", text="Inventory is degraded and needs a restart")
      stack.call("model", "script", $script)
      cut_short = {transport: run_case(status_case, http, urls.agent, transport) for transport in ("rest", "a2a")}
    why: The harness takes an answer only from a completed task, so a score never depends on the wire. $reason
    cases:
      - {ending: its connection dies just before the last word, script: 'behaviour="fail_mid_stream", after_chunks=6', expect: neither, reason: "This task failed, so its text counts for nothing, however nearly whole it was."}
      - {ending: "is slow, but finishes", script: 'behaviour="drip", interval_s=0.02', expect: rest+a2a, reason: "This task completed, so both transports gave the same answer."}

same_case_twice:
  - prompt: The case *Resolve INC-004* expects a pause, an approval and a call of `resolve_incident`. It runs $count times with the same well-behaved model, $where. How many runs pass?
    request: |
      (resolve_case,) = parse_cases("""
      - id: approved-resolve
        ask: Resolve INC-004.
        approve: The indexer has run again.
        expect: {tools: [{name: resolve_incident, args: {incident_id: INC-004}}]}
      """)
      lab.close()  # the runs have agents of their own
      runs = []
      for _ in range($agents):
          with fresh_agent() as (own_stack, own_http):
              runs += [run_case(resolve_case, own_http, own_stack.urls["agent"]) for _ in range($each)]
      seen = {f"Run {n}": "passes" if run.passed else "fails" for n, run in enumerate(runs, 1)}
    observe: sum(run.passed for run in runs)
    why: An incident can be resolved once in each database, so only the first run against each agent passes. When cases share a world, a score depends on what ran before.
    cases:
      - {count: four, where: twice each against two agents that have their own databases, agents: 2, each: 2, expect: 2}
      - {count: three, where: against one agent, agents: 1, each: 3, expect: 1}

release_day:
  - prompt: The gateway now blocks both `get_service_status` and `get_incident`. Each of your two cases needs one of them. How many of the two pass $where?
    edit:
      '"get_service_status", "get_service_state")': '"get_service_status", "x").replace("get_incident", "y")'
    observe: sum(result.passed for result in $results)
    why: An evaluation starts an agent of its own, with no gateway, so both cases pass there. Through the gateway neither tool is on offer, and both fail. An evaluation vouches only for the path that it takes.
    cases:
      - {where: "in the evaluation, as `labkit eval` runs it", results: evaluated, expect: 2}
      - {where: when they are sent through the gateway, results: asked, expect: 0}
