status_at_the_front_door:
  - prompt: $story Your colleague gets no answer. Which status does the log give for **their own request**, on the A2A listener?
    request: |
      $change
      reply, trace_id = ask(urls.gateway_a2a)
      lines = lines_of(trace_id)
      seen = {"The reply": reply, "The trace's lines": lines[["listener", "http.status"]]}
    options: {"200": "200", "400": "400", "429": "429", "503": "503", no_line: "None: that request has no line"}
    observe: next((int(status) for status in lines.query("listener == 'a2a'")["http.status"]), "no_line")
    why: $reason
    cases:
      - story: The model server answers the agent's first call with a 400.
        change: stack.call("model", "script", behaviour="error", status=400)
        expect: "200"
        reason: The agent handled the request, and a failed task travels in a successful response. The 400 is on the model listener's line, which has the same trace id.
      - story: The A2A listener's own bucket is empty.
        change: "for _ in range(60):\n    http.get(urls.gateway_a2a + a2a.CARD_PATH)"
        expect: "429"
        reason: The gateway refused this very request, so no task began. Only a failure behind the agent hides under a 200.

what_a_counter_knows:
  - prompt: The gateway has counted one fetch of the card. $count more callers then fetch it, each with another trace id and another query in the URL, and each gets 200. How many series of `agentgateway_requests_total` does that add?
    request: |
      http.get(urls.gateway_a2a + a2a.CARD_PATH)
      before = request_counts()
      for number in range($count):
          traceparent = f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01"
          http.get(f"{urls.gateway_a2a}{a2a.CARD_PATH}?caller={number}", headers={"traceparent": traceparent})
      after = request_counts()
      seen = {
          when: f"{len(counts)} series, with a total of {counts['value'].sum():.0f}"
          for when, counts in {"Before": before, "After": after}.items()
      }
    observe: len(after) - len(before)
    why: None. A counter's labels name such things as the listener, the status and the reason, and never a caller, a URL or a trace. The $count requests only raised a total that was there. A counter says how often, and the log says which one.
    cases: [{count: 5, expect: 0}, {count: 12, expect: 0}]

spans_marked_as_errors:
  - prompt: $story The task fails. Which services have a span marked as an error in its trace?
    request: |
      stack.restart("agent", AGENT_MAX_RETRIES=0)
      $change
      reply, trace_id = ask(urls.gateway_a2a)
      spans = lab.spans(trace_id)
      seen = {"The trace": views.waterfall(spans)}
    options: {gateway: The gateway, agent: The agent, model: The model}
    observe: set(spans[spans["status"] == "ERROR"]["service"])
    why: An error mark shows who noticed a failure, and not who caused it. $reason The gateway of v1.4.1 records a status, and marks none of these spans.
    cases:
      - story: The model server itself answers the first model call with a 500.
        change: stack.call("model", "script", behaviour="error", status=500)
        expect: [agent, model]
        reason: The model marked its own failure, and the agent marked the call and the task.
      - story: The model's process is dead, so the gateway answers the first model call with a 503.
        change: stack.kill("model")
        expect: [agent]
        reason: A dead process writes no span, so the cause lies one step below the deepest mark.

ports_that_leave_evidence:
  - prompt: "Which of these requests leave **any** evidence: a log line, a count or a span?"
    request: |
      seen = {}
      for name, url in {
          "lost": urls.gateway_a2a + "/no/such/page",
          "inside": $inside,
          "own": $own,
      }.items():
          before = totals()
          status = http.get(url).status_code
          seen[name] = {"status": status} | {f"new {kind}": total - before[kind] for kind, total in totals().items()}
    options: {lost: "A GET of a page that does not exist, at the gateway's A2A listener", inside: $inside_label, own: $own_label}
    observe: "[name for name, got in seen.items() if any(count for kind, count in got.items() if kind != 'status')]"
    why: The evidence covers what reached one of the gateway's three listeners, whether it succeeded or not. $reason
    cases:
      - inside: urls.agent + a2a.CARD_PATH
        inside_label: A GET of the card, at the agent's own port
        own: urls.gateway_a2a + a2a.CARD_PATH
        own_label: A GET of the card, at the gateway's A2A listener
        expect: [lost, own]
        reason: The same card from the agent's own port left nothing.
      - inside: urls.model + "/v1/models"
        inside_label: A GET of the list of models, at the model's own port
        own: urls.ready + "/healthz/ready"
        own_label: A GET of the gateway's readiness page
        expect: [lost]
        reason: The readiness port is the gateway's, but it is not a listener with routes.

log_of_a_direct_message:
  - prompt: You send $what straight to the agent's own port. On which listeners does the gateway's log gain lines?
    request: |
      with lab.recording() as direct:
          reply = $call
      seen = {"Status": reply.status_code, "New lines in the log": len(direct.log), "The traffic": direct}
    options: {a2a: The A2A listener, mcp: The MCP listener, llm: The model listener}
    observe: "{line['listener'] for line in direct.log}"
    why: The log shows the work that the agent does through the gateway, and not the request that went round it. $reason
    cases:
      - {what: "a request to restart inventory, which pauses for approval,", call: 'http.post(urls.agent, json=a2a.send("Restart the inventory service"))', expect: [mcp, llm], reason: Here the agent listed its tools and asked the model. A trace with those lines and no A2A line is a sign of a direct caller.}
      - {what: a `tasks/get`, call: 'http.post(urls.agent, json=a2a.rpc("tasks/get", id="task-1"))', expect: [], reason: "Looking up a task needs no tool and no model, so nothing shows that you were there."}

evidence_after_a_restart:
  - prompt: A gateway serves the card $before times, is restarted, and serves it $later times more. Nothing scrapes it in between. How many of these requests does $where show?
    request: |
      stack.restart("gateway")
      old_lines = len(lab.logs())
      for _ in range($before):
          http.get(urls.gateway_a2a + a2a.CARD_PATH)
      stack.restart("gateway")
      for _ in range($later):
          http.get(urls.gateway_a2a + a2a.CARD_PATH)
      seen = {"In the log": len(lab.logs()) - old_lines, "In the counter": int(request_counts()["value"].sum())}
    observe: seen["$key"]
    why: Log lines are sent out as they happen, so the log has the requests of both processes. A counter waits in memory to be fetched, so the restart lost the first $before.
    cases:
      - {before: 7, later: 2, where: its counter on `/metrics`, key: In the counter, expect: 2}
      - {before: 4, later: 5, where: its access log, key: In the log, expect: 9}

addresses_in_the_evidence:
  - prompt: One request to the gateway carries an order number in three places. Which of them can then be found in the log, the counters or the spans?
    request: |
      numbers = {place: f"order-{secrets.token_hex(6)}" for place in ("url", "header", "body")}
      http.post(
          f"{urls.gateway_a2a}$url{numbers['url']}",
          json={"order": numbers["body"]},
          headers={"$header": numbers["header"]},
      )
      stored = {"log": lab.logs(), "counters": lab.metrics(), "spans": lab.spans()}
      found = {place: [kind for kind, rows in stored.items() if number in rows.to_csv()] for place, number in numbers.items()}
      seen = {place: ", ".join(kinds) or "nowhere" for place, kinds in found.items()}
    options: {body: The one in the JSON body, url: The one in the URL's $part, header: The one in the header $header}
    observe: "[place for place, kinds in found.items() if kinds]"
    why: Whatever is in a URL gets written down, its $part included. The body and this header are not recorded, unless the config asks for them.
    cases:
      - {url: /orders/, part: path, header: Cookie, expect: [url]}
      - {url: "/?order=", part: query, header: Authorization, expect: [url]}
