follow_up_elsewhere:
  - prompt: >-
      Two replicas of the agent $stores. You ask `agent` about inventory. Then you send *What did I ask before?* to
      `$second`, with the same `contextId`. What comes back?
    request: |
      stack.restart("agent", AGENT_STORE="one.db")
      stack.restart("replica", AGENT_STORE="$file")
      first = a2a.task(post(urls.agent, a2a.send(QUESTION)))
      $between
      follow_up = post(urls.$second, a2a.send(RECALL, contextId=first["contextId"]))
    why: A replica finds a conversation if its store holds it. $reason
    cases:
      - {stores: share one store, file: one.db, second: replica, between: "", expect: remembers, reason: Both read the same file.}
      - {stores: have a store each, file: two.db, second: agent, between: "", expect: remembers, reason: "Both messages reached the same replica, which is why a quick test can miss the fault."}
      - {stores: "have a store each, and `replica` restarts between your two messages", file: two.db, second: replica, between: 'stack.restart("replica", AGENT_STORE="two.db")', expect: forgets, reason: A start copies nothing from another replica's store.}

approval_elsewhere:
  - prompt: Two replicas share one store. `agent` pauses and asks you to approve a restart. Your approval goes to `replica`. Which of these are true?
    edit: {'stack.restart("replica", AGENT_STORE="replica.db")': ""}
    why: All of a paused task is in the store, so any replica that reads the store can go on with it.
    cases: [{expect: [restarted]}]
  - prompt: >-
      Two replicas share one store, but only `agent` reads the caller's name from a header. `agent` pauses and asks
      you to approve a restart. Your approval goes to `replica`. Which of these are true?
    edit: {'AGENT_STORE="replica.db"': AGENT_TRUSTED_IDENTITY_HEADER=None}
    why: A task belongs to its caller. To `replica` you are nobody, so it does not show you the task.
    cases: [{expect: [not_found, still_paused]}]

careless_restarts:
  - prompt: >-
      `approve` has three statements: it reads a task, and if that was `waiting`, marks it completed and then restarts
      its service. Replica `a` is held before its $nth statement, while `b` runs all of `approve` for the same waiting
      task. Then `a` goes on. How many times is the service restarted?
    edit: {"before=2": before=$number}
    why: $reason Only the gap between the read and the first change lets both through, so most tests miss it.
    cases:
      - {nth: first, number: 1, expect: 1, reason: "`b` had finished before `a` read the task."}
      - {nth: third, number: 3, expect: 1, reason: "`a` had changed the state before `b` read it."}

failed_by_a_restart:
  - prompt: Two replicas share one store, which holds these four tasks. `agent` is killed and starts again. Which tasks are now `failed`?
    edit: {'stack.kill("replica")': 'stack.kill("agent")', 'stack.start("replica")': 'stack.start("agent")'}
    options:
      at_agent: One that agent was working on
      at_replica: One that replica is working on
      paused: One that replica paused, and nobody has approved
      moved: One that agent paused, and replica is working on after the approval
    why: A replica fails only the running tasks that have its name. The approved task moved to `replica`.
    cases: [{expect: [at_agent]}]
  - prompt: Two replicas share one store, which holds these four tasks. Both are killed, and both start again. Which tasks are now `failed`?
    edit: {'stack.start("replica")': "stack.kill('agent')\nstack.start('agent')\nstack.start('replica')"}
    options:
      at_agent: One that agent was working on
      at_replica: One that replica was working on
      paused: One that replica paused, and nobody has approved
      moved: One that agent paused, and replica was working on after the approval
    why: Each replica fails its own running tasks. No process works on a paused task, so no crash harms it.
    cases: [{expect: [at_agent, at_replica, moved]}]

task_of_the_dead:
  - prompt: Two replicas share one store. `replica` is killed during a task. Then $event, and you ask `agent` for that task. What do you get?
    edit: {"stack.advance_clock(3600)": 'stack.restart("$name")'}
    why: Recovery touches only the tasks that have the starting replica's name, and this one has the name `replica`.
    cases:
      - {event: "`agent` restarts", name: agent, expect: working}
      - {event: "`replica` starts again", name: replica, expect: failed}
