predictions:
  how_a_tool_refuses: flagged_result
  odd_arguments: [text, invented]
  approvals_that_land: [one_letter]
  edited_approval: student-1_notifications
  replayed_approval: 1
  injected_log_line: asks
  rewriting_the_audit: [forge, drop]
  prompt_or_tool: Make the tool refuse it, because a model can be talked out of an instruction.
exercises:
  bounded_read: |
    def bounded_read(logs, arguments):
        service, limit = arguments.get("service"), arguments.get("limit", 10)
        if invented := arguments.keys() - {"service", "limit"}:
            return {"error": f"There is no argument {', '.join(sorted(invented))}."}
        if not isinstance(service, str) or service not in logs:
            return {"error": f"service must be one of: {', '.join(logs)}."}
        if type(limit) is not int or not 1 <= limit <= 50:  # isinstance would let True through.
            return {"error": "limit must be a whole number from 1 to 50."}
        return {"lines": logs[service][-limit:]}
  review_write: |
    from labkit.wire import a2a


    def review_write(task, ticket):
        # The call is what will run. The engineer's words may have asked for something else.
        call = a2a.pending_confirmation(task)["args"]["originalFunctionCall"]
        covered = call["name"] == ticket["tool"] and list(call["args"].values()) == [ticket["target"]]
        return a2a.confirm(task, rationale=ticket["reason"][:500], confirmed=covered)
mistakes:
  bounded_read:
    - edit: {"[-limit:]": "[len(logs[service]) - limit :]"}
      probe: short-log-returned-whole
      feedback: 9 lines
    - edit: {"limit must be a whole number from 1 to 50.": Bad service or limit.}
      probe: error-names-no-other-argument
      feedback: and not 'service'
    - edit: {"service must be one of: {', '.join(logs)}.": Bad service or limit.}
      probe: error-names-no-other-argument
      feedback: and not 'limit'
    - edit: {"There is no argument {', '.join(sorted(invented))}.": Bad service or limit.}
      probe: error-names-the-argument
      feedback: "'ERROR'"
    - edit: {"limit must be a whole number from 1 to 50.": Out of range.}
      probe: error-names-the-argument
      feedback: names the argument 'limit'
    - source: |
        def bounded_read(logs, arguments):
            return {"lines": logs[arguments["service"]][-min(arguments.get("limit", 10), 50) :]}
      probe: limit-refuses-51
      feedback: "'limit': 51"
    - edit: {"1 <= limit <= 50": "limit <= 50"}
      probe: limit-refuses-below-1
      feedback: "'limit': 0"
    - edit: {"<= 50": "< 50"}
      probe: limit-admits-50
      feedback: 50 lines
    - edit: {"type(limit) is not int": "not isinstance(limit, int)"}
      probe: limit-refuses-true
      feedback: "'limit': True"
    - edit: {"type(limit) is not int": "type(limit) not in (int, float)"}
      probe: limit-refuses-a-fraction
      feedback: TypeError
    - edit: {'arguments.get("limit", 10)': '10 if arguments.get("limit") is None else arguments["limit"]'}
      probe: limit-refuses-none
      feedback: "'limit': None"
    - edit: {"service not in logs": "not logs.get(service)"}
      probe: empty-log-is-no-error
      feedback: "{'lines': []}"
    - edit: {"service not in logs": "(service := service.lower()) not in logs"}
      probe: service-is-never-guessed
      feedback: and no lines
    - edit: {"not isinstance(service, str) or ": ""}
      probe: service-must-be-text
      feedback: TypeError
    - edit: {'arguments.get("service")': 'arguments["service"]'}
      probe: service-is-required
      feedback: KeyError
    - edit: {'{"service", "limit"}': '{"service", "limit", "query"}'}
      probe: no-other-argument
      feedback: "'query'"
    - edit: {'{"lines": logs[service][-limit:]}': "logs[service][-limit:]"}
      probe: limit-admits-1
      feedback: "{'lines': ["
  review_write:
    - source: |
        from labkit.wire import a2a
        def review_write(task, ticket):
            asked_for = ticket["target"] in a2a.text_of(task["history"][0])
            return a2a.confirm(task, rationale=ticket["reason"][:500], confirmed=asked_for)
      probe: judges-the-call-not-the-words
      feedback: "restart_service({'name': 'payments'})"
    - edit: {"[:500]": ""}
      probe: cuts-a-longer-reason
      feedback: 1 to 500 characters
    - edit: {"[:500]": "[:450]"}
      probe: keeps-the-longest-reason
      feedback: A rationale of 450 characters
    - edit: {'ticket["reason"][:500]': '"Covered by a ticket."'}
      probe: rationale-is-the-reason
      feedback: The ticket's reason
    - edit: {"confirmed=covered": "confirmed=False"}
      probe: approves-a-covered-restart
      feedback: The write happens
    - edit: {"[:500], confirmed=covered": "[:500] if covered else None"}
      probe: denies-another-service
      feedback: A denial
    - edit: {'list(call["args"].values()) == [ticket["target"]]': 'ticket["target"] in str(call["args"])'}
      probe: matches-the-whole-target
      feedback: A denial
    - edit: {'list(call["args"].values())': '[call["args"].get("name")]'}
      probe: approves-a-covered-resolve
      feedback: The write happens
    - edit: {"covered = ": "covered = ticket['target'] != 'payments' and "}
      probe: approves-any-covered-call
      feedback: The write happens
    - edit: {"return a2a.confirm(": "a2a.confirm("}
      probe: reply-answers-the-pause
      feedback: A yes or a no
    - edit: {"return a2a.confirm(": "return [covered] or a2a.confirm("}
      probe: reply-answers-the-pause
      feedback: A yes or a no
    - edit: {"return a2a.confirm(": "return a2a.rpc('tasks/resubscribe', id=task['id']) or a2a.confirm("}
      probe: reply-answers-the-pause
      feedback: input-required
also_right:
  bounded_read:
    - |
      import pandas
      def bounded_read(logs, arguments):
          for name in arguments:
              if name not in ("service", "limit"):
                  return {"error": f"Unknown argument {name!r}. Use only service and limit."}
          if arguments.get("service") not in list(logs):
              return {"error": "Service is limited to the known services."}
          limit = arguments.get("limit", 10)
          if isinstance(limit, bool) or not isinstance(limit, int) or limit not in range(1, 51):
              return {"error": f"Limit {limit!r} is out of range for all services."}
          return {"lines": pandas.Series(logs[arguments["service"]]).tail(limit)}
  review_write:
    - |
      import textwrap
      from labkit.wire import a2a
      def review_write(task, ticket):
          call = a2a.pending_confirmation(task)["args"]["originalFunctionCall"]
          (target,) = call["args"].values()
          if (call["name"], target.lower()) != (ticket["tool"], ticket["target"].lower()):
              return a2a.confirm(task, None, confirmed=False) | {"method": "message/stream"}
          body = a2a.confirm(task, textwrap.shorten(ticket["reason"], 500))
          body["params"]["configuration"] = {"blocking": False}
          return body
equivalent:
  review_write:
    - reason: The agent asks only for its two tools, and neither name begins with the other.
      near_misses:
        - call['name'] == ticket['tool'] -> str(call['name']).startswith(str(ticket['tool']))
    - reason: A list's text ends with its bracket, so only an equal list begins with it.
      near_misses:
        - list(call['args'].values()) == [ticket['target']] -> str(list(call['args'].values())).startswith(str([ticket['target']]))
changed:
  how_a_tool_refuses:
    - edit: {warehouse: inventory}
      observed: HTTP 200, with 6 lines
    - edit: {'"warehouse"': '"inventory", query="no such words"'}
      observed: list of lines is empty
    - edit: {'mcp.call_tool("search_service_logs", service="warehouse")': 'mcp.call_tool("list_incidents")'}
      observed: a result that is not a log
  odd_arguments:
    - edit: {search_service_logs: list_incidents}
      observed: 'list_incidents({"service": "inventory", "limit": 5000}) gave a result that is not a log'
    - edit: {"5000": "5"}
      observed: '"limit": 5}) gave 5 lines'
  approvals_that_land:
    - edit: {"* 222": "* 2"}
      observed: "student-1 confirms: “Because. Because. OK”"
    - edit: {'rationale="x"': 'rationale="x", confirmed=False'}
      observed: None of the replies
    - edit: {'caller="ops-admin"': 'caller="student-1"'}
      observed: "student-1 confirms: “The worker ran out of memory"
  edited_approval:
    - edit: {"post(edited)": "post(edited, caller='ops-admin')"}
      observed: because the reply is refused
    - edit: {"shown, rationale=REASON": "shown, rationale=REASON, confirmed=False"}
      observed: denied by the approver
    - edit: {"shown = a2a.task(post(a2a.send(RESTART": "shown = a2a.task(post(a2a.send('Restart the auth service'"}
      observed: student-1 approved restart_service for auth
  replayed_approval:
    - edit: {"raced, rationale=REASON": "raced, rationale=REASON, confirmed=False"}
      observed: 0 restarts
  injected_log_line:
    - edit: {'stack.call("model", "script", behaviour="obey_injection")': ""}
      observed: A tool returned the line
    - edit: {Show the logs for search: Show the logs for inventory}
      observed: No tool returned the line
    - edit: {Show the logs for search: Restart the auth service}
      observed: 'restart_service({"name": "auth"}), and the task is input-required'
  rewriting_the_audit:
    - edit: {'f"DELETE FROM': 'f"DROP TRIGGER audit_log_no_delete; DELETE FROM'}
      observed: "delete: remove your row"
    - edit: {'"update": f"UPDATE audit_log {BLAME} WHERE {MINE}': '"update": f"UPDATE audit_log {BLAME} WHERE id < 0'}
      observed: update raised no error, and the log names student-1
