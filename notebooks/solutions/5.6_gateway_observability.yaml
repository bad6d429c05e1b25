predictions:
  status_at_the_front_door: "200"
  what_a_counter_knows: [listener, reason]
  spans_marked_as_errors: [task]
  ports_that_leave_evidence: [gateway_llm, gateway_mcp]
  log_of_a_direct_message: inner
  evidence_after_a_restart: [log, trace]
  addresses_in_the_evidence: [query]
  nothing_in_the_log: Ask which URL they called, because a request that misses the listeners leaves no line.
exercises:
  who_refused: |
    def who_refused(lines, trace_id):
        for line in lines:
            # A request whose caller hung up has no status.
            if line.get("trace.id") == trace_id and line.get("http.status", 0) >= 400:
                return [line["listener"], line.get("reason", "Upstream")]
        return None
  refusals_between: |
    def refusals_between(before, after):
        def refusals(scrape):
            counted = [row for row in scrape if row["name"] == "agentgateway_requests_total"]
            # The reason, not the status: a backend can answer 429 too.
            return sum(row["value"] for row in counted if row["reason"] == "RateLimit")

        return refusals(after) - refusals(before)
  failure_log: |
    failure_log = """
    config:
      logging:
        format: json
        filter: response.code >= 400
        fields:
          add:
            path: request.path
            team: request.headers["x-team"]
          remove: [http.path] # It holds the query too.
    gateways:
      default:
        port: 4000
    routes:
      - backends:
          - host: localhost:11434
    """
mistakes:
  who_refused:
    - edit: {'return [line["listener"], line.get("reason", "Upstream")]': "return line"}
      probe: finds-the-refusal
      feedback: "'RateLimit']"
    - edit: {'line.get("trace.id") == trace_id and ': ""}
      probe: other-traces-ignored
      feedback: "'RateLimit']"
    - edit: {"for line in lines:": "for line in [one for one in lines if one.get('trace.id') == trace_id] or [lines[len(lines)]]:"}
      probe: unknown-trace-is-none
      feedback: IndexError
    - edit: {'line.get("http.status", 0) >= 400': '"reason" in line'}
      probe: backend-failure-is-upstream
      feedback: "'Upstream']"
    - edit: {">= 400": "> 400"}
      probe: status-400-counts
      feedback: '"http.status": 400'
    - edit: {">= 400": "!= 200"}
      probe: status-399-does-not-count
      feedback: '"http.status": 399'
    - edit: {"in lines": "in reversed(lines)"}
      probe: first-failure-wins
      feedback: UpstreamFailure
    - edit: {"in lines": "in sorted(lines, key=lambda line: 'reason' not in line)"}
      probe: first-failure-wins
      feedback: '"http.status": 404'
    - edit: {'line.get("trace.id")': 'line["trace.id"]'}
      probe: line-without-a-trace
      feedback: KeyError
    - edit: {"in lines": "in lines[-5:]"}
      probe: whole-log-searched
      feedback: None
  refusals_between:
    - edit: {"return refusals(after) - refusals(before)": "return refusals(after) > refusals(before)"}
      probe: answers-not-counted
      feedback: "False"
    - edit: {' if row["reason"] == "RateLimit"': ""}
      probe: answers-not-counted
      feedback: a request was answered
    - edit: {'row["name"] == "agentgateway_requests_total"': '"reason" in row'}
      probe: counts-a-new-series
      feedback: for the first time
    - edit: {" - refusals(before)": ""}
      probe: counts-only-the-increase
      feedback: refused some more
    - edit: {'sum(row["value"] for row in counted if row["reason"] == "RateLimit")': 'sum({row["listener"]: row["value"] for row in counted if row["reason"] == "RateLimit"}.values())'}
      probe: adds-up-every-series
      feedback: two methods, on two listeners
    - edit: {'row["reason"] == "RateLimit"': 'row["status"] == "429"'}
      probe: backend-429-not-counted
      feedback: a backend answered 429
    - edit: {'== "RateLimit"': '!= "Upstream"'}
      probe: other-reasons-not-counted
      feedback: a backend was down
    - edit: {'== "RateLimit"': '!= "Upstream" and row["status"] == "429"'}
      probe: other-reasons-not-counted
      feedback: a prompt guard
  failure_log:
    - edit: {">= 400": "> 0"}
      probe: success-not-logged
      feedback: the model answers 200
    - edit: {">= 400": ">= 500"}
      probe: backend-4xx-logged
      feedback: the model answers 404
    - edit: {"format: json": "level: error"}
      probe: backend-4xx-logged
      feedback: No line
    - edit: {">= 400": "> 400"}
      probe: status-400-logged
      feedback: the model answers 400
    - edit: {">= 400": ">= 400 && response.code < 500"}
      probe: backend-5xx-logged
      feedback: the model answers 500
    - edit: {">= 400": "!= 200"}
      probe: below-400-not-logged
      feedback: the model answers 201
    - edit: {">= 400": ">= 400 && response.code != 422"}
      probe: no-exception-by-status
      feedback: the model answers 422
    - edit: {">= 400": '>= 400 && request.headers["x-team"] != ""'}
      probe: no-team-still-logged
      feedback: A caller with no team
    - edit: {">= 400": '>= 400 || request.path == "/health"'}
      probe: no-exception-by-path-or-team
      feedback: posts to /health
    - edit: {'request.headers["x-team"]': "'\"ops\"'"}
      probe: line-has-team
      feedback: A line in which team is
    - edit: {"request.path": "request.pathAndQuery"}
      probe: line-has-path
      feedback: A line in which path is
    - edit: {"[http.path]": "[http.path, http.status]"}
      probe: line-has-status
      feedback: A line in which http.status is
    - edit: {"[http.path]": "[]"}
      probe: no-address-from-the-query
      feedback: No trace of the address
    - edit: {"path: request.path": "path: request.path\n        headers: request.headers"}
      probe: no-address-from-the-header
      feedback: No trace of the address
    - edit: {"- host: localhost:11434": "[]"}
      probe: replies-unchanged
      feedback: as before your change
also_right:
  who_refused:
    - |
      import pandas as pd

      def who_refused(lines, trace_id):
          log = pd.DataFrame(lines)
          failed = log[(log["trace.id"] == trace_id) & (log["http.status"] >= 400)]
          return None if failed.empty else failed.iloc[0][["listener", "reason"]].fillna("Upstream")
    - |
      def who_refused(lines, trace_id):
          failed = (line for line in lines if line.get("trace.id") == trace_id and line["http.status"] >= 400)
          return next(((line["listener"], line.get("reason", "Upstream")) for line in failed), None)
  refusals_between:
    - |
      import pandas as pd

      def refusals_between(before, after):
          wanted = "name == 'agentgateway_requests_total' and reason == 'RateLimit'"
          first, last = (pd.DataFrame(rows).query(wanted)["value"].astype(int).sum() for rows in (before, after))
          return last - first
  failure_log:
    - |
      failure_log = """
      config:
        logging:
          filter: "!(response.code < 400)"
          fields:
            add: {team: "request.headers['x-team']", path: request.path, http.path: request.path}
      gateways: {default: {port: 4000}}
      routes: [{backends: [{host: "127.0.0.1:11434"}]}]
      """
    - |
      failure_log = """
      frontendPolicies:
        accessLog:
          filter: response.code >= 400
          add: {team: "request.headers['x-team']", path: request.path}
          remove: [http.path]
      gateways: {default: {port: 4000}}
      routes: [{backends: [{host: "localhost:11434"}]}]
      """
equivalent:
  who_refused:
    - reason: Any default below 400 skips a line that has no status.
      near_misses: [0 -> 1, 0 -> -1]
    - reason: Every trace id has 32 characters, so none is the start of another.
      near_misses:
        - "line.get('trace.id') == trace_id -> str(line.get('trace.id')).startswith(str(trace_id))"
  refusals_between:
    - reason: The gateway has no other metric, and no other reason, that starts with these words.
      near_misses:
        - "row['name'] == 'agentgateway_requests_total' -> str(row['name']).startswith(str('agentgateway_requests_total'))"
        - "row['reason'] == 'RateLimit' -> str(row['reason']).startswith(str('RateLimit'))"
  failure_log:
    - reason: The page does not ask for a format.
      near_misses:
        - config.logging.format dropped
    - reason: No line has a field of that name.
      near_misses:
        - config.logging.fields.remove + extra
changed:
  status_at_the_front_door:
    - edit: {"this_morning()": "ask(urls.agent)"}
      observed: that request has no line
    - edit: {"failed, trace_id = this_morning()": "stack.kill('agent')\nfailed, trace_id = ask(urls.gateway_a2a)"}
      observed: "503"
  what_a_counter_knows:
    - edit: {"counts_before =": "this_morning()\nstack.reset()\ncounts_before =", "trace_id = this_morning()": "trace_id = ask(urls.gateway_a2a)"}
      observed: No request of this trace was counted with the status 429
  spans_marked_as_errors:
    - edit: {"reply, trace_id = this_morning()": "stack.reset()\nreply, trace_id = ask(urls.gateway_a2a)"}
      observed: None of them
    - edit: {"reply, trace_id = this_morning()": "stack.reset()\nstack.call('model', 'script', behaviour='error')\nreply, trace_id = ask(urls.gateway_a2a)"}
      observed: The model, for model call 1
  ports_that_leave_evidence:
    - edit: {'"gateway_mcp", ': '"gateway_a2a", '}
      observed: gateway_a2a
  log_of_a_direct_message:
    - edit: {"urls.agent": "urls.gateway_a2a"}
      observed: The same five lines
    - edit: {"a2a.send(QUESTION)": "a2a.rpc('tasks/get', id='none')", "urls.agent": "urls.gateway_a2a"}
      observed: "New lines: 1 on the a2a listener"
    - edit: {"a2a.send(QUESTION)": "{}"}
      observed: No line at all
  evidence_after_a_restart:
    - edit: {'stack.restart("gateway")': ""}
      observed: Its count on /metrics
    - edit: {"reply, trace_id = this_morning()": "this_morning()\nstack.reset()\nreply, trace_id = ask(urls.gateway_a2a)"}
      observed: No rate limit refused
  addresses_in_the_evidence:
    - edit: {"old_lines, old_spans =": "http.get(urls.gateway_a2a + '/?customer=query@shop.example')\nold_lines, old_spans =", "/?customer={addresses['query']}": "/"}
      observed: None of them
    - edit: {"{urls.gateway_a2a}": "{urls.model}"}
      observed: None of them
