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
    - source: |
        import httpx
        from labkit.wire import a2a
        def one_session_each(agent_url, caller, messages):
            with httpx.Client(headers={"x-verified-subject": caller}, timeout=60) as client:
                bodies = [a2a.send(text, contextId=caller) for _, text in messages]
                return [a2a.answer(a2a.task(client.post(agent_url, json=body))) for body in bodies]
      feedback: Message 2
    - source: |
        import httpx
        from labkit.wire import a2a
        def one_session_each(agent_url, caller, messages):
            known = {}
            with httpx.Client(headers={"x-verified-subject": caller}, timeout=60) as client:
                for incident, text in messages:
                    task = a2a.task(client.post(agent_url, json=a2a.send(text, **known.get(incident, {}))))
                    known[incident] = {"taskId": task["id"]}
      feedback: Leave out taskId
    - source: |
        def one_session_each(agent_url, caller, messages):
            return [text.split()[-1] for _, text in messages]
      feedback: never reached the model
  services_restarted:
    - source: |
        def services_restarted(task):
            if task["status"]["state"] != "completed":
                return []
            data = [part["data"] for message in task["history"] for part in message["parts"] if "data" in part]
            results = [one.get("response", {}) for one in data if one["name"] == "restart_service"]
            return [result["service"] for result in results if "result" in result]
      feedback: killed after the approval
    - source: |
        def services_restarted(task):
            data = [part["data"] for message in task["history"] for part in message["parts"] if "data" in part]
            return [one["response"]["service"] for one in data if "service" in one.get("response", {})]
      feedback: It only read
    - source: |
        def services_restarted(task):
            data = [part["data"] for message in task["history"] for part in message["parts"] if "data" in part]
            approved = any(one.get("response", {}).get("confirmed") for one in data)
            return [data[0]["args"]["name"]] if approved else []
      feedback: the tool refused
