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
    - source: |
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
      feedback: HTTP 403
    - source: |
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
                    x-forwarded-proto: "'https'"
              buffer:
                request: {maxBytes: 16384}
              localRateLimit:
                - {maxTokens: 10, tokensPerFill: 10, fillInterval: 60s}
            backends:
              - host: localhost:8091
        """
      feedback: https://localhost/api/a2a/tasks
    - source: |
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
                    x-forwarded-proto: "'https'"
              buffer:
                request: {maxBytes: 16384}
              localRateLimit:
                - {maxTokens: 10, tokensPerFill: 10, fillInterval: 60s}
            backends:
              - host: 127.0.0.1:8091
        """
      feedback: .invalid/api/a2a/tasks
    - source: |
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
                - {maxTokens: 10, tokensPerFill: 1, fillInterval: 60s}
            backends:
              - host: localhost:8091
        """
      feedback: then 429
  read_task_stream:
    - source: |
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
                pass
            return {"outcome": "finished", "text": text}
      feedback: ends politely
    - source: |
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
                        if "error" in data:
                            return {"outcome": "failed", "text": text}
                        text += event["chunk"]
            except httpx.TransportError:
                pass  # A dropped connection is one more way to end with no verdict.
            return {"outcome": "cut", "text": text}
      feedback: mentions an error
    - source: |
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
            except httpx.TimeoutException:
                pass
            return {"outcome": "cut", "text": text}
      feedback: connection drops
