follow_up_task:
  - prompt: You send $count questions, one after another, all with the same `contextId`. How many different task ids do the replies hold?
    request: |
      tasks = [a2a.task(post(a2a.send(QUESTION, contextId="one-conversation"))) for _ in range($count)]
      seen = {f"Question {n}": f"task {task['id']} in {task['contextId']}" for n, task in enumerate(tasks, 1)}
    observe: len({task["id"] for task in tasks})
    why: A task is one piece of work, and it ends. The session goes on, and each of the $count questions added a task to it.
    cases: [{count: 3, expect: 3}, {count: 5, expect: 5}]

messages_to_the_model:
  - prompt: >-
      You ask about inventory $times in one session, and each answer takes one tool call. Then you ask *What did I
      ask before?* in $where. How many messages does that model call carry, counting the `system` message?
    request: |
      for _ in range($count):
          post(a2a.send(QUESTION, contextId="first"))
      with lab.recording() as follow_up:
          post(a2a.send(RECALL, contextId="$context"))
    why: >-
      The model has no memory, so the agent sends the session with every call. An answered question is four messages:
      the question, the tool call, its result and the answer. $sum
    cases:
      - {times: twice, count: 2, where: that session, context: first, expect: 10, sum: "Two of those, the `system` message and the new question make 10."}
      - {times: twice, count: 2, where: a new session, context: second, expect: 2, sum: "A new session has none of those, which leaves the `system` message and the question."}
      - {times: three times, count: 3, where: that session, context: first, expect: 14, sum: "Three of those, the `system` message and the new question make 14."}

deleting_the_session:
  - prompt: You ask about inventory, then delete that conversation's row from `tasks` and leave `session_messages` alone. Which of these are true afterwards?
    edit: {"DELETE FROM session_messages WHERE session_id": "DELETE FROM tasks WHERE context_id"}
    why: The task is the caller's record, and it is gone. The session is the model's record, and it still holds your question, which the answer to your new task even quotes. To erase a conversation, delete both.
    cases: [{expect: [recalled, continued]}]
  - prompt: You ask about inventory, then delete that conversation's rows from both `tasks` and `session_messages`. Which of these are true afterwards?
    edit: {'session_id = ?", [asked["contextId"]])': "session_id = ?\", [asked[\"contextId\"]])\n    db.execute(\"DELETE FROM tasks WHERE context_id = ?\", [asked[\"contextId\"]])"}
    why: The caller's record and the model's record are both gone, and only now is the question erased. A `contextId` is just a name, so a new message with it starts from nothing.
    cases: [{expect: [continued, erased]}]

borrowed_ids:
  - prompt: "`ana` asks for a restart, and her task pauses. `$other` then sends three requests that use her ids. Which of these happen?"
    request: |
      paused = a2a.task(post(a2a.send(RESTART), caller="ana"))
      seen = {
          "get": post(a2a.rpc("tasks/get", id=paused["id"]), caller="$other"),
          "cancel": post(a2a.rpc("tasks/cancel", id=paused["id"]), caller="$other"),
          "message": post(a2a.send(QUESTION, contextId=paused["contextId"]), caller="$other"),
      }
    options:
      get: tasks/get returns her task
      cancel: tasks/cancel cancels her task
      message: A new question with her contextId is accepted
    observe: "[name for name, reply in seen.items() if accepted(reply)]"
    why: The agent finds tasks and sessions by owner and id together. $reason
    cases:
      - {other: ben, expect: [message], reason: "For `ben` her task does not exist, and her `contextId` only names a new session of his own."}
      - {other: ana, expect: [get, cancel, message], reason: "The header named `ana`, so everything was hers. The agent cannot know who typed that name."}

row_while_dead:
  - prompt: The agent is killed while a task waits for $what. $then What does the `tasks` table say about that task?
    request: |
      task_id = $start
      $next
      seen = {"The task's row": lab.query("SELECT state FROM tasks WHERE id = ?", task_id)}
    options: {no_row: "Nothing: there is no row", working: working, input-required: input-required, failed: failed, canceled: canceled}
    observe: next(iter(seen["The task's row"].state), "no_row").lower().removeprefix("task_state_").replace("_", "-")
    why: A killed process writes nothing, so the disk keeps the last state that it knew. $reason
    cases:
      - what: your approval
        then: Nothing starts it again.
        start: a2a.task(post(a2a.send(RESTART)))["id"]
        next: stack.kill("agent")
        expect: input-required
        reason: That was the pause.
      - what: the model
        then: A new process starts, and nobody sends it a request.
        start: send_then_kill(a2a.send(QUESTION))
        next: stack.start("agent")
        expect: failed
        reason: The next process found a `working` task that nobody was working on, and marked it `failed` as it started.

crash_after_the_write:
  - prompt: >-
      You **deny** the restart. The agent sends that result to the model, and is killed while it waits for the model's
      words. It starts again. Which of these are true?
    edit: {'"The worker ran out of memory."))': '"Not now.", confirmed=False))'}
    options:
      restarted: The database counts a restart
      audited: The audit log has a row for a restart
      answered: The task has an answer
      in_history: The task's history shows the tool's result
      remembered: The model can quote your request in the same session
    why: >-
      Every finished step survived: your request, and the tool's result, which says that you refused. Only the answer was
      lost. This task is `failed` just like one that did restart the service, so read the history to learn what was done.
    cases: [{expect: [in_history, remembered]}]
  - prompt: >-
      You approve a restart. The agent runs the tool, and is killed while it waits for the model's words. It starts again.
      A client that retries every failed task then asks and approves again, with no crash. How many restarts does the database count?
    request: |
      RESTARTS = "SELECT restarts FROM services WHERE name = 'notifications'"
      before = lab.query(RESTARTS).restarts[0]
      first = send_then_kill(a2a.confirm(a2a.task(post(a2a.send(RESTART))), rationale="Out of memory."))
      stack.start("agent")
      seen = {"The first task": post(a2a.rpc("tasks/get", id=first))}
      seen["The retry"] = post(a2a.confirm(a2a.task(post(a2a.send(RESTART))), rationale="Out of memory."))
      seen["New restarts"] = lab.query(RESTARTS).restarts[0] - before
    observe: seen["New restarts"]
    why: The first restart was a finished step, so it survived the crash. `failed` does not mean that nothing happened. Read a task's history before you retry it.
    cases: [{expect: 2}]

approval_after_a_crash:
  - prompt: A restart waits for your approval. $story Then you send the approval. What happens?
    request: |
      paused = a2a.task(post(a2a.send(RESTART)))
      $first
      for _ in range(2):
          stack.kill("agent")
          stack.start("agent")
      seen = {"The approval": post(a2a.confirm(paused, rationale="The worker ran out of memory."))}
      seen["Audit rows"] = lab.query("SELECT action, target FROM audit_log WHERE session_id = ?", paused["contextId"])
    options: {carried_out: The agent restarts the service, asked_again: The agent asks you again, refused: The agent refuses the message}
    observe: >-
      "carried_out" if len(seen["Audit rows"]) else "refused" if not accepted(seen["The approval"])
      else {"input-required": "asked_again"}.get(state_in(seen["The approval"]), "Nothing was restarted")
    why: A new process knows what is on disk, and nothing else. $reason
    cases:
      - {story: "The agent crashes and starts again, twice.", first: "", expect: carried_out, reason: "The pause and its tool call are stored, so they outlast any number of crashes."}
      - story: You cancel the task. The agent crashes and starts again, twice.
        first: post(a2a.rpc("tasks/cancel", id=paused["id"]))
        expect: refused
        reason: The cancel was stored too, so no crash brings the pause back.
