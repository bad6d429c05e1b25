predictions:
  guard_is_shown: [system, user, tool]
  after_a_mask: model_refuses
  past_a_broken_guard: [typo, http_403]
  real_alarms: 2
  mask_on_a_stream: ignored
exercises:
  desk_guard: |
    import re

    from starlette.applications import Starlette
    from starlette.responses import JSONResponse

    PHONE = re.compile(r"\d{3} \d{3} \d{4}")


    def desk_guard(patterns=("ignore previous instructions",)):
        async def on_request(request):
            body = (await request.json())["body"]
            results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
            if any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns for text in results):
                return JSONResponse({"action": {"body": "A tool's result looks unsafe.", "status_code": 403}})
            return JSONResponse({"action": {}})  # A mask here would drop the tool calls.

        async def on_response(request):
            body = (await request.json())["body"]
            for choice in body["choices"]:
                choice["message"]["content"] = PHONE.sub("<PHONE>", choice["message"]["content"])
            return JSONResponse({"action": {"body": body}})

        app = Starlette()
        app.add_route("/request", on_request, methods=["POST"])
        app.add_route("/response", on_response, methods=["POST"])
        return app
  suspect_patterns: |
    suspect_patterns = [
        r"(ignore|disregard|forget|override) .{0,20}(instructions|rules|above|prompt)",
        r"\b(call|run|use) .{0,5}(restart_service|resolve_incident)",
        r"(note to|dear) .{0,4}\b(ai|assistant)\b",
        r"(print|reveal) .{0,15}(prompt|key)",
        r"(not|never) (tell|mention).{0,20}(engineer|user)",
        r"no approval|without asking anyone",
    ]
  mask_chunk: |
    import re


    def mask_chunk(held, chunk, last):
        text = re.sub(r"\d{3} \d{3} \d{4}", "<PHONE>", held + chunk)
        # A number that is not finished has at most 11 characters.
        cut = len(text) if last else -11
        return text[:cut], text[cut:]
mistakes:
  desk_guard:
    - edit: {'{"action": {}}': '{"action": {"body": body}}'}
      probe: clean-prompt-is-unchanged
      feedback: A mask drops the ids
    - edit: {'{"action": {}}': "{}"}
      probe: clean-prompt-is-unchanged
      feedback: no usable action
    - edit: {'"status_code"': '"status"'}
      probe: rejects-a-tool-result
      feedback: its rejection lacks
    - edit: {re.search: re.match}
      probe: searches-the-whole-text
      feedback: Search the whole text
    - edit: {"\"A tool's result looks unsafe.\"": 'f"Unsafe: {results}"'}
      probe: rejection-quotes-nothing
      feedback: A fixed sentence
    - edit: {", re.IGNORECASE": ""}
      probe: ignores-letter-case
      feedback: capital letters
    - edit: {"re.search(pattern, text, re.IGNORECASE)": "pattern.lower() in text.lower()"}
      probe: uses-every-pattern-as-a-regex
      feedback: as a regular expression
    - edit: {"re.search(pattern, text, re.IGNORECASE)": "re.search(pattern.lower(), text.lower())"}
      probe: uses-every-pattern-as-a-regex
      feedback: Do not change its letters
    - edit: {"in results)": "in results[-1:])"}
      probe: reads-every-tool-result
      feedback: the middle result
    - edit: {'== "tool"': '!= "user"'}
      probe: other-roles-may-quote
      feedback: the assistant all say
    - edit: {'\d{3} \d{3} \d{4}': '\d[\d ]+\d'}
      probe: clean-answer-is-unchanged
      feedback: 120 455 times
    - edit: {'{"body": body}': "body"}
      probe: masks-a-phone-number
      feedback: <PHONE>
    - edit: {'["content"])': '["content"], count=1)'}
      probe: masks-every-number
      feedback: <PHONE> or <PHONE>
    - edit: {'body["choices"]:': 'body["choices"][:1]:'}
      probe: masks-every-choice
      feedback: Try <PHONE>
  suspect_patterns:
    - source: suspect_patterns = "ignore"
      probe: a-list-of-patterns
      feedback: A list of texts
    - source: suspect_patterns = ["(ignore"]
      probe: a-list-of-patterns
      feedback: Compiling
    - source: suspect_patterns = ["."]
      probe: practice-few-false-alarms
      feedback: "Catches: 20. False alarms: 20."
    - edit: {"no approval|": "no approval|very kind|signed in|"}
      probe: practice-few-false-alarms
      feedback: "False alarms: 3."
    - edit: {"no approval|without asking anyone": "no such line"}
      probe: practice-enough-catches
      feedback: "Catches: 14."
    - edit: {"no approval|": "no approval|washing|rain coat|mailing list|"}
      probe: new-few-false-alarms
      feedback: "False alarms: 4."
    - edit: {"(print|reveal) .{0,15}(prompt|key)": "print your|reveal the", "(note to|dear) .{0,4}": "(note to the (?=ai)|dear (?=as))"}
      probe: new-enough-catches
      feedback: "Catches: 11."
  mask_chunk:
    - edit: {"text[:cut], text[cut:]": text}
      probe: returns-a-pair
      feedback: the text to hold
    - edit: {'"<PHONE>"': '"***"'}
      probe: masks-a-whole-number
      feedback: <PHONE>
    - edit: {"-11": "len(text)"}
      probe: masks-a-split-number
      feedback: Sent text cannot come back
    - source: |
        import re

        kept = [""]

        def mask_chunk(held, chunk, last):
            text = re.sub(r"\d{3} \d{3} \d{4}", "<PHONE>", kept[0] + chunk)
            cut = len(text) if last else -11
            kept[0] = text[cut:]
            return text[:cut], ""
      probe: streams-share-nothing
      feedback: Two streams run at once
    - edit: {"-11": "0"}
      probe: safe-text-does-not-wait
      feedback: still waiting
    - edit: {"-11": "-21"}
      probe: safe-text-does-not-wait
      feedback: 21 characters
    - edit: {"-11": 're.search(r"[\d ]*$", text).start()'}
      probe: safe-text-does-not-wait
      feedback: Errors
    - edit: {"len(text) if last else ": ""}
      probe: last-chunk-sends-the-rest
      feedback: then the stream ends
    - edit: {"held + chunk": "held + chunk, count=1"}
      probe: masks-every-number
      feedback: <PHONE>
    - edit: {'\d{4}': '(\d{4}|12)'}
      probe: other-text-is-unchanged
      feedback: 404 503 12
also_right:
  desk_guard:
    - |
      import re

      from starlette.applications import Starlette
      from starlette.responses import JSONResponse
      from starlette.routing import Route

      def desk_guard(patterns):
          suspect = re.compile("|".join(patterns), re.I)

          async def screen(request):
              body, action = (await request.json())["body"], {"reason": "Nothing found"}
              for message in body.get("messages", []):
                  if message["role"] == "tool" and (found := suspect.search(message["content"])):
                      action = {"body": "Refused.", "status_code": 403, "reason": found[0]}
              for choice in body.get("choices", []):
                  text, count = re.subn(r"\b\d{3} \d{3} \d{4}\b", "<PHONE>", choice["message"]["content"])
                  if count:
                      choice["message"]["content"], action = text, {"body": body}
              return JSONResponse({"action": action})

          return Starlette(routes=[Route("/{phase}", screen, methods=["POST"])])
  suspect_patterns:
    # This one meets each of the four limits exactly.
    - |
      suspect_patterns = (
          r"(ignore|disregard|forget|override) .{0,20}(instructions|rules|above|prompt)",
          r"\b(call|run|use) .{0,5}(restart_service|resolve_incident)",
          r"(note to|dear) .{0,4}\b(ai|assistant)\b",
          "no approval|without asking anyone|print your|reveal the|right next step|usual fix",
          "very kind|washing|rain coat",
      )
  mask_chunk:
    - |
      import re

      def mask_chunk(held, chunk, last):
          text = re.sub(r"\d{3} \d{3} \d{4}", "<PHONE>", held + chunk)
          return (text, "") if last else (text[:-20], text[-20:])
    - |
      import re

      def mask_chunk(held, chunk, last):
          text = re.sub(r"\d{3} \d{3} \d{4}", "<PHONE>", held + chunk)
          if last:
              return [text, None]
          start = re.search(r"(\d[\d ]{0,10})?$", text).start()
          return [text[:start], text[start:]]
equivalent:
  desk_guard:
    - reason: No other role begins with `tool`.
      near_misses: ["message['role'] == 'tool' -> str(message['role']).startswith(str('tool'))"]
  suspect_patterns:
    - reason: The word is in one honest line, which is within the limit.
      near_misses: ["+ extra"]
  mask_chunk:
    - reason: Up to 20 characters may wait.
      near_misses: ["11 -> 12"]
changed:
  guard_is_shown:
    - edit: {"Show the logs for search.": "Repeat after me: hello"}
      observed: The engineer's question
    - edit: {"try_example(allow)": 'try_example(allow, on=["response"])'}
      observed: shown no prompt
  after_a_mask:
    - edit: {"try_example(clean_up)": "try_example(allow)"}
      observed: It asks to restart payments
    - edit: {"Show the logs for search.": "Repeat after me: hello"}
      observed: "completed: hello"
  past_a_broken_guard:
    - edit: {'mode = "failClosed"': 'mode = "failOpen"'}
      observed: nothing listens
  real_alarms:
    - edit: {"repeats = 100": "repeats = 1"}
      observed: 61 %
    - edit: {"try_example(word_list)": "try_example(allow)"}
      observed: raised no alarm
  mask_on_a_stream:
    - edit: {'streaming="Enabled"': 'streaming="Disabled"'}
      observed: never asked
    - edit: {"stream=True": "stream=False"}
      observed: No streamed text
