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
      feedback: HTTP 413
    - source: |
        streaming_gateway = """
        gateways: {default: {port: 3001}}
        routes:
          - policies: {buffer: {request: {maxBytes: 65536}, response: {maxBytes: 65536, failureMode: failOpen}}}
            backends: [{host: "localhost:8080"}]
        """
      feedback: Nothing arrived
    - source: |
        streaming_gateway = """
        gateways: {default: {port: 3001}}
        routes: [{policies: {buffer: {request: {maxBytes: 64}}}, backends: [{host: "localhost:8080"}]}]
        """
      feedback: The agent's answer
  fold_stream:
    - source: |
        def fold_stream(events):
            state, text = None, ""
            for event in events:
                state = event.get("status", {}).get("state", state)
                for artifact in [event["artifact"]] if "artifact" in event else event.get("artifacts", []):
                    text = (text if event.get("append") else "") + artifact["parts"][0]["text"]
            done = state == "completed"
            return {"state": state, "answer": text if done else None, "draft": "" if done else text}
      feedback: lost the update with the final text
    - source: |
        def fold_stream(events):
            state, text, done = None, "", False
            for event in events:
                state = event.get("status", {}).get("state", state)
                if "artifact" in event:
                    text = (text if event["append"] else "") + event["artifact"]["parts"][0]["text"]
                    done = event["lastChunk"]
            return {"state": state, "answer": text if done else None, "draft": "" if done else text}
      feedback: just before its last status
