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
    - source: |
        def upgrade_request(body):
            methods = {"message/send": "SendMessage", "tasks/get": "GetTask", "tasks/cancel": "CancelTask"}
            body["method"] = methods[body["method"]]
            if message := body["params"].get("message"):
                message["role"] = "ROLE_USER"
                for holder in [message, *message["parts"]]:
                    holder.pop("kind", None)
            configuration = body["params"].get("configuration", {})
            if "blocking" in configuration:
                configuration["returnImmediately"] = configuration.pop("blocking")
            return body
      feedback: The state in the reply is 'completed'
    - source: |
        def upgrade_request(body):
            methods = {"message/send": "SendMessage", "tasks/get": "GetTask", "tasks/cancel": "CancelTask"}
            body["method"] = methods[body["method"]]
            if message := body["params"].get("message"):
                message["role"] = "ROLE_USER"
                for holder in [message]:
                    holder.pop("kind", None)
            configuration = body["params"].get("configuration", {})
            if "blocking" in configuration:
                configuration["returnImmediately"] = not configuration.pop("blocking")
            return body
      feedback: No field that only 0.3 has
  ask_agent:
    - source: |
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
            reply = httpx.post(url, json=body, timeout=60).json()
            if "error" in reply:  # It came with HTTP 200.
                raise RuntimeError(reply["error"]["message"])
            task = reply["result"]["task"]
            holders = task.get("artifacts") or [task["status"].get("message", {})]
            words = "".join(part.get("text", "") for holder in holders for part in holder.get("parts", []))
            return {"state": task["status"]["state"], "text": words}
      feedback: Send A2A-Version
    - source: |
        import uuid
        import httpx
        def ask_agent(card, text):
            url = next(
                one["url"]
                for one in card["supportedInterfaces"]
                if one["protocolVersion"] == "1.0"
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
      feedback: in another order
    - source: |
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
            task = reply["result"]["task"]
            holders = task.get("artifacts") or [task["status"].get("message", {})]
            words = "".join(part.get("text", "") for holder in holders for part in holder.get("parts", []))
            return {"state": task["status"]["state"], "text": words}
      feedback: An exception that quotes the agent
