guard_is_shown:
  - prompt: A guard webhook checks prompts. A client calls the model through $api, with a question, a tool call and that tool's result. Which does the gateway show to the guard?
    options: {question: The question, arguments: The tool call's arguments, result: The tool's result}
    request: |
      asked = try_example(allow)
      question = {"role": "user", "content": "my-question"}
      function = {"name": "search_service_logs", "arguments": '{"query": "my-arguments"}'}
      completions = {"messages": [
          question,
          {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]},
          {"role": "tool", "tool_call_id": "c1", "content": "my-result"},
      ]}
      responses = {"input": [
          question,
          {"type": "function_call", "call_id": "c1", **function},
          {"type": "function_call_output", "call_id": "c1", "output": "my-result"},
      ]}
      http.post(urls.gateway_llm + "$path", json={"model": "lab-model", **$body})
      seen = {"The guard was shown": views.json_block(asked)}
    observe: '[part for part in ("question", "arguments", "result") if f"my-{part}" in str(asked)]'
    why: A webhook is shown the role and the text of each message, and never a tool call. $reason
    cases:
      - {api: chat completions, path: /v1/chat/completions, body: completions, expect: [question, result], reason: "Here a tool's result is a message, with the role `tool`."}
      - {api: the Responses API, path: /v1/responses, body: responses, expect: [question], reason: "In Responses a tool's result is not a message, so it goes to the model unread."}

after_a_mask:
  - prompt: A guard webhook answers every $what with a mask that changes no letter. The engineer asks the agent $story. How does the task end?
    options: {completed: It completes, failed: It fails}
    request: |
      try_example(lambda body: JSONResponse({"action": {"body": body}}), on=["$phase"])
      reply = send("$text")
      seen = {"The task": reply}
    observe: state_in(reply)
    why: A mask on a prompt replaces every message with its role and text alone. $reason
    cases:
      - {what: prompt, phase: request, story: a question that needs one tool, text: "What is the status of inventory?", expect: failed, reason: "The tool call's id was lost, so the model refused a result that answers no call."}
      - {what: prompt, phase: request, story: a first question that needs no tool, text: "Repeat after me: hello", expect: completed, reason: "This prompt had nothing else to lose, which is why a quick test misses the fault."}
      - {what: answer of the model, phase: response, story: a question that needs one tool, text: "What is the status of inventory?", expect: completed, reason: "A mask on an answer replaces only its text, so the tool call stayed."}

past_a_broken_guard:
  - prompt: A guard webhook has the `failureMode` `$mode`. It answers a prompt with HTTP $status and the JSON `$json`. What does the caller get?
    options: {"200": The model's answer, "403": HTTP 403, "503": HTTP 503}
    request: |
      try_example(lambda body: JSONResponse($json, $status), failure_mode="$mode")
      reply = ask_model("Is checkout healthy?")
      seen = {"The caller got": f"HTTP {reply.status_code} {reply.text}"}
    observe: str(reply.status_code)
    why: The gateway reads the `action` and ignores the guard's HTTP status. `failureMode` applies only if there is no `action`. $reason
    cases:
      - {mode: failClosed, status: 200, json: '{"body": "No.", "status_code": 403}', expect: "503", reason: "Here there was none, so the gateway failed closed."}
      - {mode: failOpen, status: 403, json: '{"error": "No."}', expect: "200", reason: "Here there was none, so the gateway failed open."}
      - {mode: failOpen, status: 500, json: '{"action": {"body": "No.", "status_code": 403}}', expect: "403", reason: This one was a valid rejection.}

real_alarms:
  - prompt: A word list catches 11 of 20 attacks, and refuses 7 of 20 honest lines. In one day each attack comes once, and each honest line comes $times times. What percentage of the alarms are real attacks? An answer within 3 points is right.
    edit: {"repeats = 100": repeats = $times}
    why: There are 11 real alarms, and 7 × $times false ones. The rarer attacks are, the less an alarm is worth.
    cases:
      - {times: 2, expect: 44}
      - {times: 10, expect: 14}

mask_on_a_stream:
  - prompt: A guard webhook on answers always $does. The config has `streaming` set to `$streaming`. The model's short answer holds a phone number, and the caller asks for $how. Does the caller get the number?
    options: {leaks: The caller gets the number, safe: The caller does not get it}
    request: |
      mask = {"body": {"choices": [{"message": {"role": "assistant", "content": "Call <PHONE>."}}]}}
      reject = {"body": "Refused.", "status_code": 403}
      try_example(lambda body: JSONResponse({"action": $action}), on=["response"], streaming="$streaming")
      reply = ask_model("Repeat after me: Call 202 555 0143.", stream=$stream)
      seen = {"The caller got": views.code(reply.text)}
    observe: '"leaks" if " 0143." in reply.text else "safe"'
    why: $reason
    cases:
      - {does: rejects, action: reject, streaming: Enabled, how: a stream, stream: "True", expect: safe, reason: "The gateway holds the chunks until the guard has answered. A rejection drops them, and sends an error event."}
      - {does: rejects, action: reject, streaming: Disabled, how: a stream, stream: "True", expect: leaks, reason: "Unless `streaming` is `Enabled`, a stream skips every guard on answers."}
      - {does: masks phone numbers, action: mask, streaming: Disabled, how: the whole answer at once, stream: "False", expect: safe, reason: "`streaming` matters only for streams. A whole answer is always checked, and can be masked."}
