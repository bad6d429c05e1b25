text_events_by_default:
  - prompt: Token streaming is **$setting** in the agent, and the model writes one word at a time. You call `message/stream`, and the answer has $count words. How many `artifact-update` events arrive?
    request: |
      stack.restart("agent", AGENT_A2A_STREAMING=$value)
      with http.stream("POST", urls.gateway_a2a, json=a2a.stream("Repeat after me: $words")) as response:
          by_default = list(a2a.events(response))
    why: Task events always stream, and the text does so only if the agent chooses. $reason
    cases:
      - {setting: "on", value: "True", count: four, words: Check the pool first., expect: 5, after: joining_the_chunks, reason: "Here each of the four words was a chunk, and a fifth event carried the whole answer."}
      - {setting: "off", value: "False", count: six, words: Check the pool before you restart., expect: 1, reason: "Here it held the words back, and sent the finished answer in one event."}

joining_the_chunks:
  - prompt: Token streaming is on, and the answer is one sentence. A client joins the text of $which, in order. What does it end up with?
    request: |
      stack.restart("agent", AGENT_A2A_STREAMING=True)
      with http.stream("POST", urls.gateway_a2a, json=a2a.stream("Repeat after me: Check the pool first.")) as response:
          chunked = list(a2a.events(response))
      updates = [event["result"] for event in chunked if event["result"]["kind"] == "artifact-update"]
      joined = "".join(a2a.text_of(update["artifact"]) for update in $kept)
      seen = {"Joined": joined, "The events": views.timeline(chunked)}
    options: {once: "The sentence, once", last_word: Only its last word, twice: "The sentence, twice", short: The sentence without its last word}
    observe: >-
      {"Check the pool first.": "once", "first.": "last_word", "Check the pool first." * 2: "twice",
      "Check the pool": "short"}.get(joined.strip(), joined)
    why: The chunks are a draft of the whole sentence. The last event then sends the whole sentence again, with `append` false, to replace that draft. $reason
    cases:
      - {which: every `artifact-update` but the last, kept: "updates[:-1]", expect: once, reason: This client kept the draft alone.}
      - {which: only the last `artifact-update`, kept: "updates[-1:]", expect: once, reason: This client kept the replacement alone.}

behind_a_buffer:
  - prompt: Token streaming is on. The route gets a `buffer` policy for **$side** bodies only, with a limit far above the size of this exchange. How does the stream reach you?
    request: |
      stack.restart("agent", AGENT_A2A_STREAMING=True)
      config = yaml.safe_load(stack.config)
      config["routes"][0]["policies"]["buffer"] = {"$side": {"maxBytes": 1_000_000}}
      stack.load_config(yaml.dump(config))

      stack.call("model", "script", behaviour="drip", interval_s=0.3)
      with http.stream("POST", urls.gateway_a2a, json=a2a.stream(ADVICE)) as response:
          events = a2a.events(response)
          first = next(events)["result"]
          now = http.post(urls.agent, json=a2a.rpc("tasks/get", id=first["id"]))
          rest = list(events)
      seen = {"The task, when the first event arrived": a2a.state(a2a.task(now)), "Events": 1 + len(rest)}
    options: {unchanged: "Event by event, while the task runs", all_late: "Every event, but none until the task has ended", one_reply: As one finished task}
    observe: '"one_reply" if not rest else "all_late" if state_in(now) == "completed" else "unchanged"'
    why: To buffer a body is to hold it until it is whole, however far it is below the limit. $reason
    cases:
      - {side: request, expect: unchanged, reason: "The request was whole at once, and the stream is the response, which this policy leaves alone."}
      - {side: response, expect: all_late, reason: "A stream is one long response, which is whole only when the task ends."}

sending_it_again:
  - prompt: A client posts one `message/send` body $count times, with the same `messageId`, and waits for each reply. How many different tasks do the replies hold?
    request: |
      body = a2a.send(QUESTION)
      ids = [a2a.task(http.post(urls.gateway_a2a, json=body))["id"] for _ in range($count)]
      seen = {f"Task of reply {n}": task_id for n, task_id in enumerate(ids, 1)}
    observe: len(set(ids))
    why: A message that names no task starts one, and this agent does not remember a `messageId`. The work was done and paid for $count times, so do not let a client or a proxy repeat such a request by itself.
    cases: [{count: 3, expect: 3}, {count: 4, expect: 4}]

what_resubscribe_sends:
  - prompt: Token streaming is on. You have read $written words of an answer, one event for each, when the connection drops. The model has written no more. You resubscribe. How many words does the first `artifact-update` of the new stream hold?
    request: |
      stack.restart("agent", AGENT_A2A_STREAMING=True)
      stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=$written)
      with http.stream("POST", urls.gateway_a2a, json=a2a.stream(ADVICE)) as response:
          before = read_chunks(a2a.events(response), $written)

      resubscribe = a2a.rpc("tasks/resubscribe", id=before[0]["result"]["id"])
      with http.stream("POST", urls.gateway_a2a, json=resubscribe) as response:
          events = a2a.events(response)
          after = [next(events)]
          stack.call("model", "release")
          after += events
      updates = [event["result"] for event in after if "artifact" in event["result"]]
      texts = [a2a.text_of(update["artifact"]) for update in updates]
      rows = [{"append": update.get("append", False), "text": text} for update, text in zip(updates, texts)]
      seen = {"Each artifact-update of the new stream": views.table(rows)}
    observe: len(texts[0].split())
    why: A new stream starts with the task, and then the whole draft so far in one chunk, here $written words. That chunk has `append` false, so it replaces what you had, and you need not know what you missed.
    cases: [{written: 5, expect: 5}, {written: 7, expect: 7}]

resubscribing_late:
  - prompt: A task $story. You send `$method` with its id. What comes back?
    request: |
      $prepare
      task = a2a.task(http.post(urls.gateway_a2a, json=a2a.send(QUESTION)))
      late = http.post(urls.gateway_a2a, json=a2a.rpc("$method", id=task["id"]))
      seen = {"The task ended as": a2a.state(task), "$method": late}
    options: {snapshot: The task as it ended, error: An error from the agent, empty: A reply with nothing in it}
    observe: '"snapshot" if task_in(late) else "error" if "error" in late.text else "empty"'
    why: A task that has ended has no events left to subscribe to, however it ended, but it can always be read. So recovery has two steps. Resubscribe, and if that is refused, send `tasks/get`.
    cases:
      - {story: has already failed, prepare: 'stack.call("model", "script", behaviour="error", status=400)', method: tasks/resubscribe, expect: error}
      - {story: has already failed, prepare: 'stack.call("model", "script", behaviour="error", status=400)', method: tasks/get, expect: snapshot}

pressing_stop:
  - prompt: You ask for a restart of `shipping`, and cancel the task $when. Which of these are true afterwards?
    request: |
      stack.restart("agent", AGENT_A2A_STREAMING=True, AGENT_TRUSTED_IDENTITY_HEADER="x-verified-subject")
      stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=1)
      me = {"x-verified-subject": "ops-admin"}
      paused = a2a.task(http.post(urls.gateway_a2a, json=a2a.send("Restart the shipping service"), headers=me))
      if $approved:  # whether you approve first
          approval = a2a.confirm(paused, rationale="Labels print slowly.") | {"method": "message/stream"}
          with http.stream("POST", urls.gateway_a2a, json=approval, headers=me) as response:
              read_chunks(a2a.events(response), 1)
      stopped = http.post(urls.gateway_a2a, json=a2a.rpc("tasks/cancel", id=paused["id"]), headers=me)
      audit = lab.query("SELECT action, target FROM audit_log WHERE session_id = ?", paused["contextId"])
      seen = {"The cancel": stopped, "Audit rows": audit}
    options: {canceled: The task's state is canceled, restarted: The service has been restarted, answer: The stored task has an answer}
    observe: >-
      [name for name, holds in {"canceled": state_in(stopped) == "canceled", "restarted": len(audit),
      "answer": task_in(stopped).get("artifacts")}.items() if holds]
    why: Stop is not undo. It prevents only what has not happened yet, and the state is `canceled` either way. $reason
    cases:
      - {when: while it waits for your approval, approved: "False", expect: [canceled], reason: Here the write was still waiting.}
      - {when: "after you approved, as the first word of the answer appears", approved: "True", expect: [canceled, restarted], reason: Here the write came before the first word.}
