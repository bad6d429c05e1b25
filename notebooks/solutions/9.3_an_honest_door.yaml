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
    - edit: {'["facts"]': "[]"}
      probe: card-is-valid
      feedback: Should list at least one
    - source: |
        def honest_card(register, url):
            return None
      probe: card-is-valid
      feedback: Should be an object
    - edit: {'if not each["parameters"]': ""}
      probe: skills-take-no-parameters
      feedback: take no parameters
    - edit: {'not each["parameters"]': 'len(each["parameters"]) != 1'}
      probe: skills-take-no-parameters
      feedback: take no parameters
    - edit: {'"tags":': '"examples": ["What do you know?"], "tags":'}
      probe: examples-are-answered
      feedback: What do you know?
    - edit: {'"streaming": False': '"streaming": True'}
      probe: no-refused-capability
      feedback: No feature that the door refuses
    - edit: {'["text/plain"]': '["text/plain", "image/png"]'}
      probe: text-input-only
      feedback: image/png
    - edit: {'"tags":': '"outputModes": ["text/html"], "tags":'}
      probe: json-output-only
      feedback: text/html
    - edit: {'"capabilities":': '"securitySchemes": {"token": {"httpAuthSecurityScheme": {"scheme": "bearer"}}}, "capabilities":'}
      probe: no-credentials-claimed
      feedback: securitySchemes
    - edit: {'("1.0", "0.3")': '["1.0"]'}
      probe: both-versions-at-the-url
      feedback: JSONRPC 0.3
    - edit: {'"url": url,': '"url": url or "https://soon.example/",', "if url is not None": ""}
      probe: closed-door-has-no-address
      feedback: No interface, since nothing answers
    - edit: {'"capabilities":': '"url": url or "https://soon.example/", "capabilities":'}
      probe: closed-door-has-no-address
      feedback: No address, since nothing answers
  card_to_sign:
    - edit: {'(parts.path or "/")': parts.path}
      probe: signature-survives-the-gateway
      feedback: so that the signature holds
    - edit: {'(parts.path or "/") + query': '"/"'}
      probe: paths-and-queries-kept
      feedback: The paths that the agent serves
    - edit: {"parts.path or": 'parts.path.rstrip("/") or'}
      probe: paths-and-queries-kept
      feedback: The paths that the agent serves
    - edit: {"return card": 'return card | {"documentationUrl": public_origin}'}
      probe: only-addresses-changed
      feedback: documentationUrl
    - edit: {"return card": "return None"}
      probe: only-addresses-changed
      feedback: only its addresses changed
also_right:
  honest_card:
    - |
      import pandas as pd


      def honest_card(register, url):
          entries = pd.DataFrame(register)
          served = entries[entries["parameters"].map(len) == 0].drop(columns="parameters")
          card = {
              "name": "Facts",
              "description": "Send a skill's id.",
              "version": "2",
              "capabilities": {},
              "defaultInputModes": ("text/plain",),
              "defaultOutputModes": ("application/json",),
              "skills": served.assign(tags=served["name"].map(str.split), examples=served["id"].map(str.split)),
          }
          if url:
              card["url"] = url
              card["supportedInterfaces"] = [
                  {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version} for version in ("0.3", "1.0")
              ]
          return card
  card_to_sign:
    - |
      import httpx


      def card_to_sign(card, public_origin):
          interfaces = [
              each | {"url": public_origin + httpx.URL(each["url"]).raw_path.decode()}
              for each in card["supportedInterfaces"]
          ]
          return card | {"supportedInterfaces": interfaces}
equivalent:
  honest_card:
    - reason: A capability that is left out is not claimed.
      near_misses:
        - key 'streaming' dropped
  card_to_sign:
    - reason: The gateway keeps an empty query as it is, and such an address leads to the same path.
      near_misses:
        - "if parts.query: always"
changed:
  door_completes:
    - edit: {'a2a.send("incident-details")': 'a2a.send("maintenance-window")'}
      observed: The text maintenance-window, sent with message/send
    - edit: {"urls.door,": 'urls.door + "/a2a",'}
      observed: None of them
  door_distinct_answers:
    - edit: {'in ask_three_ways("maintenance-window")': 'in ask_three_ways("severity-levels")'}
      observed: 2
  door_task_lookup:
    - edit: {tasks/get: tasks/fetch}
      observed: method not found
    - edit: {tasks/get: GetTask}
      observed: error -32009
    - edit: {'a2a.rpc("tasks/get", id=task["id"])': 'a2a.send("severity-levels")'}
      observed: Not the task that was asked for
  door_not_in_operation:
    - edit: {DOOR_IN_OPERATION=False: DOOR_IN_OPERATION=True}
      observed: keeps the usual address
    - edit: {DOOR_IN_OPERATION=False: 'DOOR_PUBLIC_URL="https://door.example/"'}
      observed: its card gives https://door.example/
  door_signature_survives:
    - edit: {urls.gateway_a2a: urls.door}
      observed: Both copies
    - edit: {', DOOR_SIGNING_KEY=cards.key_file(stack, "door-1")': ""}
      observed: Neither copy is signed
  door_address_to_sign:
    - edit: {'"no_slash": urls.gateway_a2a,': '"no_slash": urls.gateway_a2a + "/door",'}
      observed: /door
    - edit: {"http.get(urls.gateway_a2a": "http.get(urls.door"}
      observed: http://localhost:PORT/
