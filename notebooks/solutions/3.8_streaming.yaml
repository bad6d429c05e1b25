predictions:
  text_events_by_default: 1
  joining_the_chunks: twice
  behind_a_buffer: all_late
  sending_it_again: second_task
  what_resubscribe_sends: snapshot_and_draft
  resubscribing_late: error
  pressing_stop: [told, result_kept]
exercises:
  streaming_gateway: |
    streaming_gateway = """
    gateways:
      default:
        port: 3001
    routes:
      - policies:
          a2a: {}
          buffer:
            request: {maxBytes: 65536}  # A request is short-lived, so holding it costs nothing.
        backends:
          - host: localhost:8080
    """
  fold_stream: |
    from labkit.wire import a2a


    def fold_stream(events):
        state, text, provisional = None, "", True
        for event in events:
            if event["kind"] == "artifact-update":
                artifacts = [event["artifact"]]
            else:
                state, artifacts = event["status"]["state"], event.get("artifacts", [])
            for artifact in artifacts:
                text = (text if event.get("append") else "") + a2a.text_of(artifact)
                provisional = artifact.get("metadata", {}).get("adk_partial", False)
        # Both must hold: either alone lets half a sentence pass for an answer.
        if state == "completed" and not provisional:
            return {"state": state, "answer": text, "draft": ""}
        return {"state": state, "answer": None, "draft": text}
mistakes:
  streaming_gateway:
    - source: |
        streaming_gateway = """
        gateways: {default: {port: 3001}}
        routes: [{policies: {a2a: {}}, backends: [{host: "localhost:8080"}]}]
        """
      probe: size-refuses-one-more
      feedback: HTTP 413
    - edit: {"65536}": "65536, failureMode: failOpen}"}
      probe: size-refuses-one-more
      feedback: 65,537 bytes
    - edit: {"65536": "64000"}
      probe: size-admits-the-limit
      feedback: 65,536 bytes
    - edit: {"65536": "64"}
      probe: answers-a-small-request
      feedback: The agent's answer
    - edit: {"65536}": "65536}\n        response: {maxBytes: 65536, failureMode: failOpen}"}
      probe: events-are-not-held
      feedback: Nothing arrived
    - edit: {"a2a: {}": "localRateLimit: [{maxTokens: 5, tokensPerFill: 5, fillInterval: 60s}]"}
      probe: events-are-not-held
      feedback: HTTP 429
    - edit: {"routes:": "routes:\n  - {matches: [{path: {pathPrefix: /a2a}}], backends: [{host: 'localhost:8080'}]}"}
      probe: size-holds-on-every-path
      feedback: /a2a/v1/invoke
  fold_stream:
    - edit: {" and not provisional": ""}
      probe: provisional-text-is-no-answer
      feedback: lost the update with the final text
    - edit: {'state == "completed" and ': ""}
      probe: no-answer-until-completed
      feedback: just before its last status
    - edit: {'state == "completed"': 'state in a2a.FINAL_STATES'}
      probe: only-completed-has-an-answer
      feedback: and then failed
    - edit: {'(text if event.get("append") else "")': text}
      probe: final-text-replaces-the-chunks
      feedback: A whole stream
    - edit: {'(text if event.get("append") else "") + ': ""}
      probe: chunks-add-up-to-a-draft
      feedback: among the chunks
    - edit: {'event.get("append")': 'not event.get("lastChunk", True)'}
      probe: catch-up-replaces-the-draft
      feedback: A resubscription that broke
    - edit: {'event.get("artifacts", [])': "[]"}
      probe: task-replaces-the-text
      feedback: tasks/get
    - edit: {'event.get("artifacts", [])': 'event.get("artifacts", [{}] if event["kind"] == "task" else [])'}
      probe: task-without-text-keeps-the-draft
      feedback: tasks/cancel
    - edit: {'None, "", True': '"submitted", "", True'}
      probe: no-state-without-events
      feedback: before any event
    - edit: {'{"state": state, "answer": None, "draft": text}': "state, None, text"}
      probe: no-answer-before-any-text
      feedback: "'draft': ''"
also_right:
  streaming_gateway:
    - |
      streaming_gateway = """
      gateways: {default: {port: 3001}}
      routes:
        - matches: [{path: {exact: /}}]
          policies: {buffer: {request: {maxBytes: 0x10000, failureMode: failClosed}}}
          backends: [{host: "localhost:8080"}]
      """
  fold_stream:
    - |
      import pandas
      def fold_stream(events):
          states = [event["status"]["state"] for event in events if "status" in event]
          chunks, final = [], False
          for event in events:
              for artifact in [event["artifact"]] if "artifact" in event else event.get("artifacts", []):
                  chunks = [*(chunks if event.get("append") else []), artifact["parts"][0]["text"]]
                  final = "adk_partial" not in artifact.get("metadata", {})
          state, text = states[-1] if states else None, "".join(chunks)
          done = final and state == "completed"
          return pandas.Series({"state": state, "answer": text if done else None, "draft": "" if done else text})
equivalent:
  streaming_gateway:
    - reason: The page asks only for a limit and a stream, and `a2a` changes the card's addresses and the log.
      near_misses:
        - routes[0].policies.a2a dropped
  fold_stream:
    - reason: It differs only for a completed task with no text, and the page does not say what that gives.
      near_misses: [True -> False]
    - reason: No other kind of event, and no other state, begins with these words.
      near_misses:
        - event['kind'] == 'artifact-update' -> str(event['kind']).startswith(str('artifact-update'))
        - state == 'completed' -> str(state).startswith(str('completed'))
changed:
  text_events_by_default:
    - edit: {"stack.reset()": "stack.restart('agent', AGENT_A2A_STREAMING=True)"}
      observed: "10"
    - edit: {"a2a.stream(ADVICE)": "a2a.stream(' ')"}
      observed: "An error: The message has no text"
  joining_the_chunks:
    - edit: {"STREAMING=True": "STREAMING=False"}
      observed: The sentence, once
    - edit: {"in updates)": "in updates[:2])"}
      observed: "'Restart inventory'"
    - edit: {"with http.stream": "stack.call('model', 'script', behaviour='fail_mid_stream')\nwith http.stream"}
      observed: gave no answer
  behind_a_buffer:
    - edit: {a2a.stream(ADVICE): a2a.send(ADVICE)}
      observed: As one finished task
    - edit: {a2a.stream(ADVICE): "a2a.stream(' ')"}
      observed: stopped before the task ended
  sending_it_again:
    - edit: {"json=body": "json=a2a.rpc('tasks/resubscribe', id=first_try[0]['result']['id'])", '    stack.call("model", "release")': "    events = a2a.events(response)\n    snapshot = next(events)\n    stack.call('model', 'release')", "list(a2a.events(response))": "[snapshot, *events]"}
      observed: already running
    - edit: {"json=body": "json=a2a.stream(QUESTION, taskId=first_try[0]['result']['id'])"}
      observed: "It gives an error: The task is"
  what_resubscribe_sends:
    - edit: {tasks/resubscribe: tasks/get}
      observed: The task as working, and no update with text
    - edit: {'id=before_the_drop[0]["result"]["id"]': 'id="unknown"'}
      observed: An error
  resubscribing_late:
    - edit: {tasks/resubscribe: tasks/get}
      observed: The finished task
    - edit: {a2a.send(QUESTION): "a2a.send('Restart the auth service')"}
      observed: A task that is input-required
  pressing_stop:
    - edit: {'http.post(urls.gateway_a2a, json=a2a.rpc("tasks/cancel", id=paused["id"]), headers=me)': "stack.call('model', 'release')"}
      observed: not canceled. It is completed
    - edit: {'slowly.")': 'slowly.", confirmed=False)'}
      observed: had restarted nothing
    - edit: {Restart the shipping: Restart the auth}
      observed: had restarted auth
