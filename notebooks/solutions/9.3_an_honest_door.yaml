predictions:
  door_completes:
    - listed
    - version_1
  door_distinct_answers: 1
  door_task_lookup: not_found
  door_not_in_operation: refuses
  door_signature_survives: door
  door_address_to_sign:
    - slash
exercises:
  honest_card: |
    def honest_card(register, url):
        return {
            "name": "Operations Door",
            "description": "Send a skill's id as the whole message.",
            "version": "1.0.0",
            "supportedInterfaces": [
                {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
                for version in ("1.0", "0.3")
                if url is not None
            ],
            "capabilities": {"streaming": False},
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["application/json"],
            "skills": [
                {"id": each["id"], "name": each["name"], "description": each["description"], "tags": ["facts"]}
                for each in register
                if not each["parameters"]
            ],
        }
  card_to_sign: |
    from urllib.parse import urlsplit


    def card_to_sign(card, public_origin):
        for interface in card["supportedInterfaces"]:
            parts = urlsplit(interface["url"])
            query = f"?{parts.query}" if parts.query else ""
            interface["url"] = public_origin + (parts.path or "/") + query
        return card
mistakes:
  honest_card:
    - source: |
        def honest_card(register, url):
            return {
                "name": "Operations Door",
                "description": "Send a skill's id as the whole message.",
                "version": "1.0.0",
                "supportedInterfaces": [
                    {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
                    for version in ("1.0", "0.3")
                    if url is not None
                ],
                "capabilities": {"streaming": False},
                "defaultInputModes": ["text/plain"],
                "defaultOutputModes": ["application/json"],
                "skills": [
                    {"id": each["id"], "name": each["name"], "description": each["description"], "tags": ["facts"]}
                    for each in register
                ],
            }
      feedback: take no parameters
    - source: |
        def honest_card(register, url):
            return {
                "name": "Operations Door",
                "description": "Send a skill's id as the whole message.",
                "version": "1.0.0",
                "supportedInterfaces": [
                    {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
                    for version in ("1.0", "0.3")
                    if url is not None
                ],
                "capabilities": {"streaming": True},
                "defaultInputModes": ["text/plain"],
                "defaultOutputModes": ["application/json"],
                "skills": [
                    {"id": each["id"], "name": each["name"], "description": each["description"], "tags": ["facts"]}
                    for each in register
                    if not each["parameters"]
                ],
            }
      feedback: No feature that the door refuses
    - source: |
        def honest_card(register, url):
            return {
                "name": "Operations Door",
                "description": "Send a skill's id as the whole message.",
                "version": "1.0.0",
                "supportedInterfaces": [
                    {"url": url or "https://soon.example/", "protocolBinding": "JSONRPC", "protocolVersion": version}
                    for version in ("1.0", "0.3")
                ],
                "capabilities": {"streaming": False},
                "defaultInputModes": ["text/plain"],
                "defaultOutputModes": ["application/json"],
                "skills": [
                    {"id": each["id"], "name": each["name"], "description": each["description"], "tags": ["facts"]}
                    for each in register
                    if not each["parameters"]
                ],
            }
      feedback: No interface, since nothing answers
  card_to_sign:
    - source: |
        from urllib.parse import urlsplit


        def card_to_sign(card, public_origin):
            for interface in card["supportedInterfaces"]:
                parts = urlsplit(interface["url"])
                query = f"?{parts.query}" if parts.query else ""
                interface["url"] = public_origin + parts.path + query
            return card
      feedback: so that the signature holds
    - source: |
        def card_to_sign(card, public_origin):
            for interface in card["supportedInterfaces"]:
                interface["url"] = public_origin + "/"
            return card
      feedback: The paths that the agent serves
