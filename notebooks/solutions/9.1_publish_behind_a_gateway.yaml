predictions:
  studio_serves_strangers:
    - manifest
    - tasks
  studio_behind_cors: readable
  manifest_as_a_card:
    - name
    - version
  studio_advertised_address: no_port
  studio_stream_failure: error_only
exercises:
  studio_config: |
    studio_config = """
    config:
      logging: {format: json}
    gateways:
      default:
        port: 3001
        tls: {cert: $LAB_TLS_CERT, key: $LAB_TLS_KEY}
    routes:
      - name: studio
        matches:
          - path: {exact: /api/a2a/manifest}
          - path: {exact: /api/a2a/tasks}
        policies:
          jwtAuth:
            mode: strict
            issuer: agentops-lab
            audiences: [agentops-gateway]
            jwks: {file: $LAB_JWKS}
          authorization:
            rules: ["jwt.sub in ['ops-admin', 'release-bot']"]
          transformations:
            request:
              set:
                x-forwarded-host: "'studio.lab.test'"
                x-forwarded-proto: "'https'"
          buffer:
            request: {maxBytes: 16384}
          localRateLimit:
            - {maxTokens: 10, tokensPerFill: 10, fillInterval: 60s}
        backends:
          - host: localhost:8091
    """
  read_task_stream: |
    import json

    import httpx

    from labkit.wire.sse import sse_data


    def read_task_stream(url):
        text = ""
        task = {"input": {"prompt": "Draft the status update."}}
        try:
            with httpx.stream("POST", url, json=task, trust_env=False, timeout=30) as reply:
                if reply.status_code != 200:
                    return {"outcome": "failed", "text": text}
                for data in sse_data(reply.iter_text()):
                    if data == "[DONE]":
                        return {"outcome": "finished", "text": text}
                    event = json.loads(data)
                    if "error" in event:
                        return {"outcome": "failed", "text": text}
                    text += event["chunk"]
        except httpx.TransportError:
            pass  # A dropped connection is one more way to end with no verdict.
        return {"outcome": "cut", "text": text}
mistakes:
  studio_config:
    - edit: {"mode: strict": "mode: optional"}
      probe: token-required
      feedback: HTTP 401
    - edit: {"jwt.sub in ['ops-admin', 'release-bot']": "true"}
      probe: other-subject-refused
      feedback: HTTP 403
    - edit: {"'release-bot'": "'release-bot', 'ops-viewer'"}
      probe: other-subject-refused
      feedback: ops-viewer
    - edit: {"rules: [": "rules: [\"jwt.sub == 'someone' && request.method == 'GET'\", "}
      probe: other-subject-refused
      feedback: manifest with a valid token for someone
    - edit: {", 'release-bot'": ""}
      probe: named-subjects-served
      feedback: as release-bot
    - edit: {"[agentops-gateway]": "[agentops-gateway, studio]"}
      probe: other-audience-refused
      feedback: the audience studio
    - edit: {"x-forwarded-host:": "x-original-host:"}
      probe: manifest-gives-the-public-address
      feedback: https://localhost/api/a2a/tasks
    - edit: {"x-forwarded-host:": "x-original-host:", "localhost:8091": "127.0.0.1:8091"}
      probe: manifest-ignores-forwarded-headers
      feedback: .invalid/api/a2a/tasks
    - edit: {"\"'studio.lab.test'\"": request.host}
      probe: manifest-ignores-the-host-header
      feedback: .invalid/api/a2a/tasks
    - edit: {"16384": "16000"}
      probe: size-admits-the-limit
      feedback: 16,384 bytes
    - edit: {"16384": "16400"}
      probe: size-refuses-one-more
      feedback: 16,385 bytes
    - edit: {"request: {maxBytes: 16384}": "{request: {maxBytes: 16384}, response: {}}"}
      probe: stream-not-held-back
      feedback: never responses
    - edit: {"{format: json}": "{filter: response.code < 400}"}
      probe: log-names-each-caller
      feedback: Two lines
    - edit: {"tokensPerFill: 10": "tokensPerFill: 1"}
      probe: rate-refills-on-time
      feedback: Request 2
    - edit: {"60s": "50s"}
      probe: rate-no-early-refill
      feedback: a millisecond before 60 seconds
    # A route for each path, and so two buckets.
    - edit:
        "      - path: {exact: /api/a2a/manifest}\n": ""
        "policies:": "policies: &policies"
        "      - host: localhost:8091\n": |2
                - host: localhost:8091
            - {matches: [path: {exact: /api/a2a/manifest}], policies: *policies, backends: [host: localhost:8091]}
      probe: rate-covers-both-paths
      feedback: HTTP 429
  read_task_stream:
    - edit: {'"cut"': '"finished"'}
      probe: no-done-is-cut
      feedback: ends politely
    - edit: {'"error" in event': '"error" in data'}
      probe: text-is-not-an-error
      feedback: mentions an error
    - edit: {'data == "[DONE]"': '"[DONE]" in data'}
      probe: text-is-not-done
      feedback: last word
    - edit: {TransportError: TimeoutException}
      probe: dropped-connection-is-cut
      feedback: connection drops
    - edit: {"!= 200": "== 429", TransportError: RemoteProtocolError}
      probe: error-status-is-failed
      feedback: Status 500
    - edit: {TransportError: RemoteProtocolError}
      probe: server-down-is-cut
      feedback: It raised ConnectError
    - edit: {httpx.TransportError: "(httpx.RemoteProtocolError, httpx.ConnectError)"}
      probe: reset-connection-is-cut
      feedback: It raised ReadError
    - source: |
        def read_task_stream(url):
            return None
      probe: done-is-finished
      feedback: "'outcome': 'finished'"
also_right:
  studio_config:
    - |
      studio_config = """
      gateways:
        default:
          port: 3001
          tls: {cert: $LAB_TLS_CERT, key: $LAB_TLS_KEY}
      routes:
        - hostnames: [studio.lab.test]
          policies:
            jwtAuth: {mode: strict, issuer: agentops-lab, audiences: [agentops-gateway], jwks: {file: ${LAB_JWKS}}}
            authorization: {rules: ["jwt.sub == 'ops-admin'", "jwt.sub == 'release-bot'"]}
            transformations: {request: {set: {x-forwarded-host: request.host, x-forwarded-proto: "'https'"}}}
            buffer: {request: {maxBytes: 16384}}
            localRateLimit: [{maxTokens: 10, tokensPerFill: 10, fillInterval: 1m}]
          backends: [host: localhost:8091]
      """
  read_task_stream:
    - |
      import json

      import httpx

      from labkit.wire.sse import sse_data


      def read_task_stream(url):
          chunks, outcome = [], "cut"
          try:
              with httpx.stream("POST", url, json={"input": {}}, trust_env=False) as reply:
                  reply.raise_for_status()
                  for data in sse_data(reply.iter_text()):
                      if data == "[DONE]":
                          outcome = "finished"
                      elif "chunk" in (event := json.loads(data)):
                          chunks.append(event["chunk"])
                      else:
                          outcome = "failed"
          except httpx.HTTPStatusError:
              outcome = "failed"
          except httpx.RequestError:
              pass
          return {"text": "".join(chunks), "outcome": outcome}
equivalent:
  studio_config:
    - reason: The lab's access log is written as JSON with or without this setting.
      near_misses:
        - config dropped
        - config.logging dropped
        - config.logging.format dropped
    - reason: A route's name only labels its log lines.
      near_misses:
        - routes[0].name dropped
    - reason: The route then takes more paths, under the same policies. The page does not ask to close them.
      near_misses:
        - routes[0].matches dropped
        - routes[0].matches[0].path dropped
        - routes[0].matches[0].path.exact -> pathPrefix
        - routes[0].matches[1].path dropped
        - routes[0].matches[1].path.exact -> pathPrefix
  read_task_stream:
    - reason: Studio runs a task that has no prompt too, and the exercise is about reading the reply.
      near_misses:
        - key 'input' dropped
        - key 'prompt' dropped
    - reason: No final status is below 200.
      near_misses:
        - reply.status_code != 200 -> reply.status_code > 200
    - reason: Every event but `[DONE]` is a JSON object, so none begins with that text.
      near_misses:
        - data == '[DONE]' -> str(data).startswith(str('[DONE]'))
    - reason: The page sets no rule for the client's proxy setting or timeout.
      near_misses:
        - False -> True
        - 30 -> 31
        - 30 -> 29
changed:
  studio_serves_strangers:
    - edit: {'http.post(f"{urls.studio}/api/a2a/tasks", json=task,': 'http.get(f"{urls.studio}/api/health",'}
      observed: GET /api/health
    - edit: {'evil.invalid"}': 'evil.invalid", "Authorization": "Bearer " + stack.token("ops-admin")}'}
      observed: POST /api/a2a/messages
  studio_behind_cors:
    - edit: {"http://evil.invalid": "https://console.lab.test"}
      observed: allows https://console.lab.test
    - edit: {"with lab.recording": "stack.kill('studio')\nwith lab.recording"}
      observed: No task ran. The reply was HTTP 503
    - edit: {/api/a2a/tasks: /api/a2a/messages}
      observed: No task ran. The reply was HTTP 401
    - edit: {"      cors:": "      authorization: {rules: ['false']}\n      cors:"}
      observed: The gateway refuses it
  manifest_as_a_card:
    - edit: {/api/a2a/manifest: /api/health}
      observed: None of them
    - edit: {".json()": ".json() | {'name': 1, 'version': 1, 'skills': [{'id': 'draft'}]}"}
      observed: None of them
  studio_advertised_address:
    - edit: {'{"Host": "studio.lab.test"}': '{"X-Forwarded-Host": "desk.lab.test"}'}
      observed: http://desk.lab.test/
    - edit: {"localhost:8091": "127.0.0.1:8091"}
      observed: http://studio.lab.test/
    - edit: {/api/a2a/manifest: /api/health}
      observed: No manifest came back
  studio_stream_failure:
    - edit: {after_chunks=3: after_chunks=1}
      observed: 1 chunk, then an error event
    - edit: {'stack.call("model", "script", behaviour="fail_mid_stream", after_chunks=3)': ""}
      observed: 7 chunks, then [DONE]
    - edit: {"fail_mid_stream\", after_chunks=3)": "fail_mid_stream\")\nstack.kill('studio')"}
      observed: "No stream: HTTP 503"
