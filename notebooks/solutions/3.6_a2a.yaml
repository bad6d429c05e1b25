predictions:
  state_after_a_denial: completed
  legal_moves: [cancel_paused, cancel_working]
  version_header: [old_bare, new_named, new_elsewhere]
  old_reader_new_reply: key_error
  what_the_sdk_sends: SendStreamingMessage
  price_of_a_hop: [tasks stored]
  specialist_is_down: completed
  specialist_placement: In-process, until another team owns it or it needs secrets of its own.
exercises:
  upgrade_request: |
    def upgrade_request(body):
        methods = {"message/send": "SendMessage", "tasks/get": "GetTask", "tasks/cancel": "CancelTask"}
        body["method"] = methods[body["method"]]
        if message := body["params"].get("message"):
            message["role"] = "ROLE_USER"
            for holder in [message, *message["parts"]]:
                holder.pop("kind", None)
        configuration = body["params"].get("configuration", {})
        if "blocking" in configuration:
            configuration["returnImmediately"] = not configuration.pop("blocking")
        return body
  ask_agent: |
    import uuid

    import httpx


    def ask_agent(card, text):
        url = next(
            one["url"]
            for one in card["supportedInterfaces"]
            if (one["protocolBinding"], one["protocolVersion"]) == ("JSONRPC", "1.0")
        )
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}]}
        body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
        reply = httpx.post(url, json=body, headers={"A2A-Version": "1.0"}, timeout=60).json()
        if "error" in reply:  # It came with HTTP 200.
            raise RuntimeError(reply["error"]["message"])
        task = reply["result"]["task"]
        holders = task.get("artifacts") or [task["status"].get("message", {})]
        words = "".join(part.get("text", "") for holder in holders for part in holder.get("parts", []))
        return {"state": task["status"]["state"], "text": words}
mistakes:
  upgrade_request:
    - edit: {"= not configuration.pop": "= configuration.pop"}
      probe: waits-as-before
      feedback: true only if `blocking` was false
    - edit: {'configuration.pop("blocking")': 'configuration["blocking"]'}
      probe: blocking-removed
      feedback: "`params.configuration.blocking` gone"
    - edit: {'[message, *message["parts"]]': "[message]"}
      probe: parts-lose-kind
      feedback: "`params.message.parts[].kind` gone"
    - edit: {'*message["parts"]': 'message["parts"][0]'}
      probe: parts-lose-kind
      feedback: "`params.message.parts[].kind` gone"
    - edit: {ROLE_USER: USER}
      probe: role-renamed
      feedback: ROLE_USER
    - edit: {'"CancelTask"': '"GetTask"'}
      probe: method-renamed
      feedback: its 1.0 name
    - edit:
        'configuration["returnImmediately"] = not configuration.pop("blocking")': >-
          body["params"]["configuration"] = {"returnImmediately": not configuration["blocking"]}
      probe: other-configuration-kept
      feedback: as it was
    - edit: {"    return body": "    body['params'].pop('metadata', None)\n    return body"}
      probe: metadata-kept
      feedback: params.metadata
    - edit: {"[message, *": "[message, message.get('metadata', {}), *"}
      probe: metadata-kept
      feedback: params.message.metadata.kind
    - edit: {'message["role"] = "ROLE_USER"': 'message |= {"role": "ROLE_USER", "messageId": "new"}'}
      probe: ids-kept
      feedback: params.message.messageId
    - edit: {"return body": "return body | {'id': 1}"}
      probe: ids-kept
      feedback: "`id` as it was"
    - edit: {'holder.pop("kind", None)': 'holder.pop("kind"), "data" in holder and holder.pop("metadata")'}
      probe: parts-kept
      feedback: params.message.parts[].metadata
    - edit: {"    return body": "    body['params'].pop('historyLength', None)\n    return body"}
      probe: other-fields-kept
      feedback: params.historyLength
    - edit: {"return body": "return None"}
      probe: returns-a-body
      feedback: as a dict
  ask_agent:
    - edit: {'headers={"A2A-Version": "1.0"}, ': ""}
      probe: agent-accepts-the-request
      feedback: Send A2A-Version
    - edit: {'(one["protocolBinding"], one["protocolVersion"]) == ("JSONRPC", "1.0")': 'one["protocolVersion"] == "1.0"'}
      probe: uses-the-cards-interface
      feedback: in another order
    - edit: {'one["protocolVersion"]) == ("JSONRPC", "1.0")': 'one["protocolVersion"][0]) == ("JSONRPC", "1")'}
      probe: uses-the-cards-interface
      feedback: in another order
    - edit: {"    reply = httpx": "    httpx.post(url, json=body)\n    reply = httpx"}
      probe: sends-one-message
      feedback: One SendMessage
    - edit: {'{"message": message}': '{"message": message, "configuration": {"returnImmediately": True}}'}
      probe: waits-for-the-task
      feedback: once it has ended or paused
    - edit: {'if "error" in reply:': "if False:"}
      probe: exception-quotes-the-agent
      feedback: An exception that quotes the agent
    - edit: {'reply["error"]["message"]': '"The message has no text."'}
      probe: exception-quotes-the-agent
      feedback: is closed
    - edit: {"raise RuntimeError(": "return str("}
      probe: raises-when-refused
      feedback: It returned
    - edit: {'task["status"]["state"]': 'task["status"]["state"].lower()'}
      probe: state-as-the-agent-spells-it
      feedback: TASK_STATE_COMPLETED
    - edit: {'part.get("text", "")': 'part["text"]'}
      probe: text-of-a-paused-task
      feedback: KeyError
    - edit: {"for holder in holders ": "for holder in holders[:1] "}
      probe: text-of-every-artifact-and-part
      feedback: Another agent
    - edit: {'task.get("artifacts") or [task["status"].get("message", {})]': 'task.get("artifacts", [task["status"].get("message")])'}
      probe: text-of-an-empty-artifacts-list
      feedback: '"artifacts": []'
    - edit: {'return {"state": task["status"]["state"], "text": words}': return words}
      probe: text-of-the-artifact
      feedback: "'state'"
    - edit: {"import uuid\n": ""}
      probe: sends-a-request
      feedback: NameError
also_right:
  upgrade_request:
    - |
      def upgrade_request(body):
          def without(mapping, key):
              return {name: value for name, value in mapping.items() if name != key}
          params = body["params"]
          if "message" in params:
              parts = tuple(without(part, "kind") for part in params["message"]["parts"])
              params["message"] = without(params["message"], "kind") | {"role": "ROLE_USER", "parts": parts}
              if not params.setdefault("configuration", {}).pop("blocking", True):
                  params["configuration"]["returnImmediately"] = True
          methods = {"message/send": "SendMessage", "tasks/get": "GetTask", "tasks/cancel": "CancelTask"}
          return body | {"method": methods[body["method"]]}
  ask_agent:
    - |
      import uuid

      import httpx


      def ask_agent(card, text):
          url = next(
              one["url"]
              for one in card["supportedInterfaces"]
              if (one["protocolBinding"], one["protocolVersion"]) == ("JSONRPC", "1.0")
          )
          message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}]}
          body = {"jsonrpc": "2.0", "id": "mine", "method": "SendMessage", "params": {"message": message}}
          reply = httpx.post(url, json=body, headers={"A2A-Version": "1.0"}, timeout=60).json()
          assert reply["id"] == "mine"
          if "error" in reply:
              raise RuntimeError(reply["error"]["message"])
          task = reply["result"]["task"]
          holders = task.get("artifacts") or [task["status"].get("message", {})]
          words = "".join(part.get("text", "") for holder in holders for part in holder.get("parts", []))
          return {"state": task["status"]["state"], "text": words}
    - |
      import httpx
      import pandas
      from labkit.wire import a2a
      def ask_agent(card, text):
          interfaces = pandas.DataFrame(card["supportedInterfaces"])
          (url,) = interfaces.query("protocolBinding == 'JSONRPC' and protocolVersion == '1.0'").url
          task = a2a.task(httpx.post(url, json=a2a.send(text, "1.0"), headers={"A2A-Version": "1.0"}))
          holders = task.get("artifacts") or [task["status"]["message"]]
          words = "\n".join(part.get("text", "") for holder in holders for part in holder["parts"])
          return pandas.Series({"state": task["status"]["state"], "text": words})
equivalent:
  ask_agent:
    - reason: The page sets no timeout and no JSON-RPC id.
      near_misses: [60 -> 61, 60 -> 59, 1 -> 2, 1 -> 0]
    - reason: A tuple's text ends with its bracket, so only an equal tuple begins with it.
      near_misses:
        - (one['protocolBinding'], one['protocolVersion']) == ('JSONRPC', '1.0') -> str((one['protocolBinding'], one['protocolVersion'])).startswith(str((
changed:
  state_after_a_denial:
    - edit: {'denial | {"method": "message/stream"}': 'a2a.rpc("tasks/cancel", id=paused["id"])'}
      observed: canceled
    - edit: {'denial | {"method": "message/stream"}': 'a2a.stream("No", taskId=paused["id"])'}
      observed: The agent refused your reply
    - edit: {'denial | {"method": "message/stream"}': 'a2a.rpc("tasks/get", id=paused["id"])'}
      observed: It is input-required
  legal_moves:
    - edit: {'taskId=completed["id"]': 'contextId=completed["contextId"]'}
      observed: The task was not named, and a message was accepted
    - edit: {"(completed, cancel(completed))": "(completed, post(a2a.rpc('tasks/get', id=completed['id'])))"}
      observed: The task was completed, and tasks/get was accepted
  version_header:
    - edit: {'named = {"A2A-Version": "1.0"}': 'named = {"A2A-Version": "0.3"}', a2a.send: a2a.stream}
      observed: "message/stream by POST /, with A2A-Version 0.3: a task"
  old_reader_new_reply:
    - edit: {', headers={"A2A-Version": "1.0"}': ""}
      observed: The request was refused
    - edit: {'QUESTION, "1.0"), headers={"A2A-Version": "1.0"}': QUESTION)}
      observed: It gives True
  what_the_sdk_sends:
    - edit: {"httpx_client=watched": "httpx_client=watched, streaming=False"}
      observed: SendMessage, the 1.0 way to wait
    - edit: {"httpx_client=watched": "httpx_client=watched, supported_protocol_bindings=['HTTP+JSON']"}
      observed: POST /a2a/v1/rest/message:stream
  price_of_a_hop:
    - edit: {", AGENT_SPECIALIST_URL=urls.specialist": ""}
      observed: None of them
  specialist_is_down:
    - edit: {'stack.kill("specialist")': ""}
      observed: the specialist gave an analysis
    - edit: {"alone = a2a.task(post(a2a.send(DELEGATE": "alone = a2a.task(post(a2a.send(QUESTION"}
      observed: holds no result from the specialist
