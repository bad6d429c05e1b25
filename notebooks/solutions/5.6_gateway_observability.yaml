predictions:
  status_at_the_front_door: "200"
  what_a_counter_knows: [listener, reason]
  spans_marked_as_errors: [task, model_listener]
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
    - source: |
        def who_refused(lines, trace_id):
            for line in lines:
                if line.get("trace.id") == trace_id and "reason" in line:
                    return [line["listener"], line["reason"]]
      feedback: "'Upstream']"
    - source: |
        def who_refused(lines, trace_id):
            for line in lines:
                if line["http.status"] >= 400:
                    return [line["listener"], line.get("reason", "Upstream")]
      feedback: "'RateLimit']"
  refusals_between:
    - source: |
        def refusals_between(before, after):
            counted = [row for row in after if row["name"] == "agentgateway_requests_total"]
            return sum(row["value"] for row in counted if row["reason"] == "RateLimit")
      feedback: refused some more
    - source: |
        def refusals_between(before, after):
            def refusals(scrape):
                counted = [row for row in scrape if row["name"] == "agentgateway_requests_total"]
                return sum(row["value"] for row in counted if row["status"] == "429")

            return refusals(after) - refusals(before)
      feedback: the model itself answered 429
  failure_log:
    - source: |
        failure_log = """
        config:
          logging:
            filter: response.code >= 400
            fields: {add: {path: request.path, team: 'request.headers["x-team"]'}}
        gateways: {default: {port: 4000}}
        routes: [{backends: [{host: "localhost:11434"}]}]
        """
      feedback: No trace of the address
    - source: |
        failure_log = """
        config:
          logging:
            filter: response.code >= 500
            fields: {add: {path: request.path, team: 'request.headers["x-team"]'}, remove: [http.path]}
        gateways: {default: {port: 4000}}
        routes: [{backends: [{host: "localhost:11434"}]}]
        """
      feedback: the model answers 404
