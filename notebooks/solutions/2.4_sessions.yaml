predictions:
  follow_up_task: new_with_one
  messages_to_the_model: 6
  deleting_the_session: [fetched, continued]
  borrowed_ids: [accepted]
  row_while_dead: working
  crash_after_the_write: [restarted, audited, in_history, remembered]
  approval_after_a_crash: carried_out
  safe_to_retry: Whether its history shows that a change was already made.
exercises:
  one_session_each: |
    import httpx

    from labkit.wire import a2a


    def one_session_each(agent_url, caller, messages):
        replies, known = [], {}
        with httpx.Client(headers={"x-verified-subject": caller}, timeout=60) as client:
            for incident, text in messages:
                task = a2a.task(client.post(agent_url, json=a2a.send(text, **known.get(incident, {}))))
                # The agent chose the id. Choosing your own works here, but an agent may refuse it.
                known[incident] = {"contextId": task["contextId"]}
                replies.append(a2a.answer(task))
        return replies
  services_restarted: |
    def services_restarted(task):
        # The state is no guide: a completed task may have been refused, and a failed one may have written.
        data = [part["data"] for message in task["history"] for part in message["parts"] if "data" in part]
        results = [one.get("response", {}) for one in data if one["name"] == "restart_service"]
        return [result["service"] for result in results if "result" in result]
mistakes:
  one_session_each:
    - edit: {"**known.get(incident, {})": "contextId=caller"}
      probe: sees-no-other-incident
      feedback: Message 2
    - edit: {"**known.get(incident, {})": "contextId=incident[:7]"}
      probe: sees-no-other-incident
      feedback: Message 4
    - edit: {"known.get(incident, {})": "known.get(text, {})"}
      probe: sees-its-own-incident
      feedback: Message 3
    - edit: {'{"contextId": task["contextId"]}': '{"taskId": task["id"]}'}
      probe: sends-each-text
      feedback: Leave out taskId
    - source: |
        def one_session_each(agent_url, caller, messages):
            return [text.split()[-1] for _, text in messages]
      probe: sends-each-text
      feedback: never reached the model
    - edit: {"in messages:": "in messages + messages[:1]:", "return replies": "return replies[:-1]"}
      probe: sends-once
      feedback: Each text once
    - edit: {"in messages:": "in sorted(messages, key=lambda pair: pair[0]):"}
      probe: sends-in-order
      feedback: in the order of
    - edit: {": caller}": ': "day-shift"}'}
      probe: sends-as-the-caller
      feedback: 0 tasks
    - edit: {"return replies": "return None"}
      probe: returns-the-answers
      feedback: The answers
  services_restarted:
    - edit: {"    data = [": "    if task['status']['state'] != 'completed':\n        return []\n    data = ["}
      probe: listed-when-killed-late
      feedback: killed after the approval
    - edit: {"    data = [": "    if task['status']['state'] == 'canceled':\n        return []\n    data = ["}
      probe: listed-when-canceled
      feedback: canceled after two restarts
    - edit: {' if one["name"] == "restart_service"': "", '"result" in result': '"service" in result'}
      probe: not-for-a-read
      feedback: It only read
    - edit: {' if one["name"] == "restart_service"': ""}
      probe: not-for-another-write
      feedback: It resolved an incident
    - edit: {"in result]": "in result][:1]"}
      probe: every-restart-listed
      feedback: Two restarts
    - edit:
        'return [result["service"] for result in results if "result" in result]': >-
          return [data[0]["args"]["name"]] if any("result" in result for result in results) else []
      probe: each-call-by-its-own-result
      feedback: One restart was denied
    - source: |
        def services_restarted(task):
            data = [part["data"] for message in task["history"] for part in message["parts"] if "data" in part]
            approved = any(one.get("response", {}).get("confirmed") for one in data)
            return [data[0]["args"]["name"]] if approved else []
      probe: not-when-refused
      feedback: the tool refused
    - edit: {"in result]": "in result] or None"}
      probe: not-while-waiting
      feedback: None
also_right:
  one_session_each:
    - |
      import httpx
      import pandas
      from labkit.wire import a2a
      def one_session_each(agent_url, caller, messages):
          with httpx.Client(headers={"x-verified-subject": caller}) as client:
              bodies = pandas.Series([a2a.send(text, contextId=incident) for incident, text in messages])
              return bodies.map(lambda body: a2a.answer(a2a.task(client.post(agent_url, json=body))))
  services_restarted:
    - |
      import pandas
      from labkit.wire.replies import tool_results
      def services_restarted(task):
          results = pandas.DataFrame(tool_results(task, "restart_service"), columns=["service"])
          return results.service.dropna().sort_values(ascending=False).unique()
equivalent:
  one_session_each:
    - reason: The page sets no timeout.
      near_misses: [60 -> 61, 60 -> 59]
  services_restarted:
    - reason: No other tool of the agent has a name that begins with this one.
      near_misses:
        - one['name'] == 'restart_service' -> str(one['name']).startswith(str('restart_service'))
changed:
  follow_up_task:
    - edit: {', contextId=first["contextId"]': ""}
      observed: in a new session
    - edit: {'a2a.send(RECALL, contextId=first["contextId"])': 'a2a.rpc("tasks/get", id=first["id"])'}
      observed: "The first task again. Questions in its history: 1"
  messages_to_the_model:
    - edit: {", contextId=context": ""}
      observed: 2 messages
    - edit: {"a2a.send(RECALL": "a2a.send(QUESTION"}
      observed: called 2 times, with 6 and then 8
    - edit: {"contextId=context))": "contextId=context), caller='')"}
      observed: The model was not called
  deleting_the_session:
    - edit: {"DELETE FROM session_messages": "SELECT * FROM session_messages"}
      observed: can still quote
    - edit: {"DELETE FROM session_messages WHERE session_id": "DELETE FROM tasks WHERE context_id"}
      observed: "your question\n• A new message"
    - edit: {'RECALL, contextId=asked["contextId"]': RECALL}
      observed: another session
  borrowed_ids:
    - edit: {'caller="night-shift"': 'caller="day-shift"'}
      observed: day-shift sends tasks/get, and gets completed
    - edit: {'caller="night-shift"': 'caller=""'}
      observed: HTTP 401
    - edit: {'{RECALL}", contextId=shared': '{RECALL}"'}
      observed: the id was not shared
  row_while_dead:
    - edit: {'    stack.kill("agent")': '    stack.restart("agent")'}
      observed: That it has failed
    - edit: {"send_then_kill(a2a.send(QUESTION))": "a2a.task(post(a2a.send(RESTART)))['id']"}
      observed: That it is input-required
  crash_after_the_write:
    - edit: {'memory."))': 'memory.", confirmed=False))'}
      observed: "• The task's history shows the tool's result\n• The model can"
    - edit: {"a2a.send(RESTART)": "a2a.send('Restart the auth service')"}
      observed: restarted auth
  approval_after_a_crash:
    - edit: {'memory."))': 'memory.", confirmed=False))'}
      observed: denied by the approver
    - edit: {'memory."))': 'memory."), caller="night-shift")'}
      observed: error -32001
    - edit: {'memory."))': 'memory."), caller="")'}
      observed: HTTP 401
