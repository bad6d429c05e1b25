signs_of_health:
  - prompt: $story Which of these still happen, for `ops-admin`?
    edit: {'stack.load_config(stack.config.replace("8000/mcp", "8000/tools"))': $change}
    options:
      ready: The readiness check answers 200
      task: A question about inventory ends in a completed task
      card: The card is served
      status: A question about inventory gets HTTP 200
    why: Each sign covers only the parts that it passes through. $reason So begin with a real request from an honest caller, and read what is inside the reply.
    cases:
      - {story: The gateway's config expects the wrong token issuer., change: 'stack.load_config(stack.config.replace("issuer: agentops-lab", "issuer: old-issuer"))', expect: [ready], reason: "Every caller got 401, and readiness passes through no route at all."}
      - {story: The model's process is dead., change: stack.kill("model"), expect: [ready, card, status], reason: "Only the task needs the model, and its failure came under HTTP 200."}

route_of_the_error:
  - prompt: $story On which routes does the access log show a status of 400 or more?
    request: |
      $change
      with lab.recording() as traffic:
          reply = http.post(urls.gateway_a2a, json=a2a.send(QUESTION), headers=signed_in($caller))
      lines = [{key: line.get(key) for key in ("route", "http.status", "reason")} for line in traffic.log]
      seen = {"The reply": reply, "The log": views.table(lines)}
    options: {a2a: a2a, mcp: mcp, llm: llm}
    observe: "{line['route'].rpartition('/')[2] for line in lines if line['http.status'] >= 400}"
    why: A fault shows on the hop where it is. $reason
    cases:
      - story: The agent has an outdated token for its tools. `ops-admin` asks about inventory.
        change: stack.restart("agent", AGENT_MCP_TOKEN="last-years-token")
        caller: '"ops-admin"'
        expect: [mcp]
        reason: The agent could not list its tools, and told its caller in a failed task, under HTTP 200.
      - story: The agent has an outdated API key for its model. `ops-admin` asks about inventory, with a token that expired an hour ago.
        change: stack.restart("agent", AGENT_MODEL_API_KEY="last-years-key")
        caller: '"ops-admin", lifetime_s=-3600'
        expect: [a2a]
        reason: This request was refused at the first hop, so it never reached the second fault.

stranger_after_a_repair:
  - prompt: A deployment expects the wrong token issuer, so everyone gets 401. Its authorization rule is `$rule`. You correct the issuer and nothing else. What does `$caller` get, with a valid token?
    edit: {'jwt.sub.startsWith("ops-")': $rule, ops-intern: $caller}
    why: The wrong issuer hid the rule, because no request got that far. $reason Send all the traffic again after every repair.
    cases:
      - {rule: 'jwt.sub == "ops_admin"', caller: ops-admin, expect: "403", reason: "The rule has a fault of its own, an underscore, and now it shuts out the honest caller."}
      - {rule: 'jwt.sub != "guest"', caller: dev-intern, expect: "200", reason: "The rule names one caller to keep out, so it lets in every other."}
