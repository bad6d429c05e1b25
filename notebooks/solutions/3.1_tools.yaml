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
    - source: |
        def bounded_read(logs, arguments):
            return {"lines": logs[arguments["service"]][-min(arguments.get("limit", 10), 50) :]}
      feedback: "'limit': 51"
    - source: |
        def bounded_read(logs, arguments):
            if arguments.get("limit", 10) > 50:
                return {"error": "limit is too large"}
            return {"lines": logs[arguments["service"]][-arguments.get("limit", 10) :]}
      feedback: "'limit': 0"
    - source: |
        def bounded_read(logs, arguments):
            service, limit = arguments.get("service"), arguments.get("limit", 10)
            if service not in list(logs) or type(limit) is not int or not 1 <= limit <= 50:
                return {"error": "Bad service or limit."}
            return {"lines": logs[service][-limit:]}
      feedback: "'ERROR'"
    - source: |
        def bounded_read(logs, arguments):
            service, limit = arguments.get("service"), arguments.get("limit", 10)
            names = {"service", "limit", *arguments}
            if len(names) > 2 or service not in list(logs) or type(limit) is not int or not 1 <= limit <= 50:
                return {"error": f"One of these is wrong: {sorted(names)}"}
            return {"lines": logs[service][-limit:]}
      feedback: Two different errors
  review_write:
    - source: |
        from labkit.wire import a2a
        def review_write(task, ticket):
            asked_for = ticket["target"] in a2a.text_of(task["history"][0])
            return a2a.confirm(task, rationale=ticket["reason"][:500], confirmed=asked_for)
      feedback: "restart_service({'name': 'payments'})"
    - source: |
        from labkit.wire import a2a
        def review_write(task, ticket):
            call = a2a.pending_confirmation(task)["args"]["originalFunctionCall"]
            covered = call["name"] == ticket["tool"] and ticket["target"] in call["args"].values()
            return a2a.confirm(task, rationale=ticket["reason"], confirmed=covered)
      feedback: 1 to 500 characters
    - source: |
        from labkit.wire import a2a
        def review_write(task, ticket):
            return a2a.confirm(task, rationale="No.", confirmed=False)
      feedback: The write happens
