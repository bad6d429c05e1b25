the_seventh_tool:
  - prompt: The gateway's allowlist names the tool server's six tools. $story What comes back?
    request: |
      $change
      reply = send(mcp.call_tool("$tool", service="inventory"), to=urls.$door)
      seen = {"The reply": reply}
    options: {forbidden: "From the gateway: that tool is forbidden", gateway: "From the gateway: that tool is unknown", server: "From the tool server: that tool is unknown", result: The tool's result}
    observe: >-
      "result" if mcp.tool_result(reply) else "forbidden" if reply.status_code == 403
      else mcp.summary(reply) if "unknown tool" not in reply.text.lower()
      else "gateway" if reply.url.port == int(urls.gateway_mcp.rpartition(":")[2]) else "server"
    why: $reason
    cases:
      - story: You take `search_service_logs` off the list, and call it at the gateway.
        change: stack.load_config(stack.config.replace("search_service_logs", "no_such_tool"))
        tool: search_service_logs
        door: gateway_mcp
        expect: gateway
        reason: The tool exists, but no rule allows it, so the gateway answers as it does for a name that you made up. A caller cannot find hidden tools by guessing.
      - story: You take `search_service_logs` off the list, and call it at the tool server's own port.
        change: stack.load_config(stack.config.replace("search_service_logs", "no_such_tool"))
        tool: search_service_logs
        door: tools
        expect: result
        after: ways_to_the_logs
        reason: The allowlist is the gateway's, and the tool server knows nothing of it. It hides a tool only from callers who come through the gateway.

ways_to_the_logs:
  - prompt: The gateway's allowlist names only $allowed. Which of these work?
    request: |
      import yaml

      config = yaml.safe_load(NO_LOGS)
      config["routes"][0]["policies"]["mcpAuthorization"]["rules"] = ['mcp.tool.name == "$tool"']
      stack.load_config(yaml.dump(config))
      runbook = mcp.call_tool("get_runbook", slug="high-latency")
      seen = {
          "listed": send(mcp.list_tools()),
          "runbook": send(runbook),
          "incidents": send(mcp.call_tool("list_incidents")),
          "direct": send(runbook, to=urls.tools),
      }
    options:
      listed: Seeing get_runbook in the gateway's list
      runbook: Calling get_runbook at the gateway
      incidents: Calling list_incidents at the gateway
      direct: Calling get_runbook at the tool server's own port
    observe: >-
      [name for name, reply in seen.items()
      if ("get_runbook" in mcp.tool_names(reply) if name == "listed" else mcp.tool_result(reply))]
    why: One rule both filters the list and blocks the call, for every tool but $allowed. It does neither at the tool server's own port.
    cases:
      - {allowed: "`list_incidents`", tool: list_incidents, expect: [incidents, direct]}
      - {allowed: "`get_runbook`", tool: get_runbook, expect: [listed, runbook, direct]}

triage_without_logs:
  - prompt: A triage reads the incident, the status, the logs and the runbook. While the agent runs, you $story `get_runbook` $list the gateway's allowlist. What does the agent do in the next triage?
    request: |
      from labkit.wire.replies import tool_results

      start_agent()
      whole, without = stack.config, stack.config.replace('"get_runbook"', '"no_such_tool"')
      stack.load_config($first)
      before, _ = ask_agent("Triage INC-001")
      stack.load_config($second)
      after, traffic = ask_agent("Triage INC-001")
      reads = tool_results(after, "get_runbook")
      seen = {"The answer before": a2a.answer(before), "The answer after": a2a.answer(after), "The traffic after": traffic}
    options: {reads: It reads the runbook, is_refused: "It tries the runbook, and is refused", fails: It fails the task, never_tries: It answers without trying the runbook}
    observe: '"fails" if a2a.state(after) == "failed" else "never_tries" if not reads else "is_refused" if "error" in reads[0] else "reads"'
    why: The agent lists its tools for each message, and offers the model only what the list holds. So a change takes effect at once, with no restart and no error. $reason
    cases:
      - {story: take, list: "off", first: whole, second: without, expect: never_tries, reason: Only the answer shows what was lost.}
      - {story: put the missing, list: back on, first: without, second: whole, expect: reads, reason: That holds for a tool that comes back too.}

tools_after_federating:
  - prompt: The target `ops` has six tools. The target `changes` has two, `list_changes` and `get_change`. The gateway's only rule is `$rule`. How many tools does it list?
    request: |
      import yaml

      config = yaml.safe_load(TWO_SERVERS)
      config["routes"][0]["policies"]["mcpAuthorization"]["rules"] = ['$rule']
      stack.load_config(yaml.dump(config))
      listing = send(mcp.list_tools())
      seen = {"The gateway lists": ", ".join(mcp.tool_names(listing))}
    observe: len(mcp.tool_names(listing))
    why: Clients see a tool's name with its target as a prefix. A rule sees the server's own name and, separately, the target. $reason
    cases:
      - {rule: 'mcp.tool.name in ["get_incident", "get_change", "changes_list_changes"]', expect: 2, reason: "So the third name here matches nothing, and what no rule allows stays out."}
      - {rule: 'mcp.tool.target == "changes" || mcp.tool.name == "get_runbook"', expect: 3, reason: "So this one allows both tools of `changes`, and one of `ops`."}

calls_under_one_deny:
  - prompt: "The gateway has the targets `ops` and `changes`, and its only rule is `deny: $rule`. Which of these calls return data?"
    edit: {'deny: mcp.tool.name == "ops_search_service_logs"': "deny: $rule"}
    why: With two targets, a client must use the prefixed names. A rule sees the name without its prefix, and deny rules alone allow whatever they do not match. $reason
    cases:
      - {rule: 'mcp.tool.name == "get_incident"', expect: [ops_search_service_logs, changes_list_changes], reason: So this rule does block `ops_get_incident`.}
      - {rule: 'mcp.tool.name.startsWith("changes_")', expect: [ops_get_incident, ops_search_service_logs, changes_list_changes], reason: "So this rule matches no tool, and gives away the very ones that it was meant to block."}

failing_closed:
  - prompt: The gateway has the targets `ops` and `changes`, in the mode `$mode`. The **`ops`** server dies, and `changes` is fine. Which of these still work?
    request: |
      stack.load_config(BOTH_SERVERS.replace("failClosed", "$mode"))
      stack.kill("tools")
      seen = {
          "list": send(mcp.list_tools()),
          "ops": send(mcp.call_tool("ops_get_service_status", name="inventory")),
          "changes": send(mcp.call_tool("changes_list_changes", service="inventory")),
      }
    options: {list: Listing tools, ops: Calling ops_get_service_status, changes: Calling changes_list_changes}
    observe: "[name for name, reply in seen.items() if (mcp.is_tool_list if name == 'list' else mcp.tool_result)(reply)]"
    why: A call goes to one target, so it works if that target is up. The list needs an answer from every target. $reason
    cases:
      - {mode: failClosed, expect: [changes], reason: Failing closed gives the whole list or none.}
      - {mode: failOpen, expect: [list, changes], after: failing_open, reason: Failing open does without the missing one.}

failing_open:
  - prompt: The mode is `failOpen`. `ops` has six tools, and `changes` has two. You list them all. $story You list them again. How many tools do you get?
    request: |
      stack.load_config(BOTH_SERVERS.replace("failClosed", "failOpen"))
      first = send(mcp.list_tools())
      $change
      second = send(mcp.list_tools())
      seen = {"The first list": ", ".join(mcp.tool_names(first)), "The second list": ", ".join(mcp.tool_names(second))}
    observe: len(mcp.tool_names(second))
    why: The gateway asks each target every time, and keeps no old list. It skips one that does not answer, and gives no warning, so you have to watch each target yourself.
    cases:
      - {story: Then `ops` dies., change: stack.kill("tools"), expect: 2}
      - {story: "Then `changes` dies, and starts again.", change: "stack.kill(\"changes\")\nstack.start(\"changes\")", expect: 8}
