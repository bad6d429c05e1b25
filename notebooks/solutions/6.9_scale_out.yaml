predictions:
  follow_up_elsewhere: forgets
  approval_elsewhere: [not_found, still_paused]
  careless_restarts: 2
  failed_by_a_restart: [at_replica, moved]
  task_of_the_dead: working
exercises:
  two_replicas: |
    same = {"AGENT_STORE": "desk.db", "AGENT_TRUSTED_IDENTITY_HEADER": "x-verified-subject"}
    two_replicas = {
        "agent": same,
        "replica": same,
        "gateway": """
    gateways:
      default:
        port: 3001
    routes:
      - policies:
          a2a: {}
        backends:
          - host: localhost:8080
          - host: localhost:8082
    """,
    }
  approval_desk: |
    import httpx
    from starlette.applications import Starlette
    from starlette.responses import Response
    from starlette.routing import Route


    def approval_desk(database="http://localhost:9997", replica="a"):
        client = httpx.Client(verify=False, trust_env=False)  # plain HTTP, with no proxy

        def sql(statement, *values):  # as above, on this replica's connection
            reply = client.post(database, json=[statement, values])
            if reply.is_error:
                raise RuntimeError(reply.text)
            return reply.json()

        def approve(request):
            task_id = request.path_params["task_id"]
            take = "UPDATE tasks SET state = 'working', replica = ? WHERE id = ? AND state = 'waiting'"
            if sql(take, replica, task_id)["changed"]:
                return Response(status_code=200)
            found = sql("SELECT state FROM tasks WHERE id = ?", task_id)["rows"]
            return Response(status_code=409 if found else 404)

        return Starlette(routes=[Route("/approve/{task_id}", approve, methods=["POST"])])
  finish_task: |
    from labkit.labs.scale_out.client import sql


    def finish_task(database, task_id, replica):
        sql(database, "BEGIN IMMEDIATE")
        end = "UPDATE tasks SET state = 'completed' WHERE id = ? AND state = 'working' AND replica = ?"
        ended = sql(database, end + " RETURNING service", task_id, replica)["rows"]
        for task in ended:
            sql(database, "UPDATE services SET restarts = restarts + 1 WHERE name = ?", task["service"])
            sql(database, "INSERT INTO audit_log VALUES (?, ?)", task_id, replica)
        sql(database, "COMMIT")
        return bool(ended)
  recover_tasks: |
    from labkit.labs.scale_out.client import sql


    def recover_tasks(database, replica):
        fail = "UPDATE tasks SET state = 'failed' WHERE state = 'working' AND replica = ? RETURNING id"
        return [row["id"] for row in sql(database, fail, replica)["rows"]]
also_right:
  two_replicas:
    - |
      same = {"AGENT_TRUSTED_IDENTITY_HEADER": "X-Verified-Subject"}
      config = """
      binds:
        - port: 3001
          listeners:
            - routes:
                - policies: {a2a: {}}
                  backends: [{host: "127.0.0.1:8082", weight: 50}, {host: "localhost:8080", weight: 50}]
      """
      two_replicas = {"agent": same, "replica": same, "gateway": config}
  approval_desk:
    - |
      import httpx
      from starlette.applications import Starlette
      from starlette.responses import Response
      from starlette.routing import Route


      def approval_desk(database="http://localhost:9997", replica="a"):
          client = httpx.Client(verify=False, trust_env=False)  # plain HTTP, with no proxy

          def sql(statement, *values):  # as above, on this replica's connection
              reply = client.post(database, json=[statement, values])
              if reply.is_error:
                  raise RuntimeError(reply.text)
              return reply.json()

          def approve(request):
              task_id = request.path_params["task_id"]
              sql("BEGIN IMMEDIATE")
              found = sql("SELECT state FROM tasks WHERE id = ?", task_id)["rows"]
              status = 404 if not found else 200 if found[0]["state"] == "waiting" else 409
              if status == 200:
                  sql("UPDATE tasks SET state = 'working', replica = ? WHERE id = ?", replica, task_id)
              sql("COMMIT")
              return Response(status_code=status)

          return Starlette(routes=[Route("/approve/{task_id}", approve, methods=["POST"])])
  finish_task:
    - |
      from labkit.labs.scale_out.client import sql


      def finish_task(database, task_id, replica):
          sql(database, "BEGIN")
          rows = sql(database, "SELECT * FROM tasks WHERE id = ?", task_id)["rows"]
          if not rows or (rows[0]["state"], rows[0]["replica"]) != ("working", replica):
              sql(database, "ROLLBACK")
              return False
          try:
              sql(database, "INSERT INTO audit_log VALUES (?, ?)", task_id, replica)
              sql(database, "UPDATE services SET restarts = restarts + 1 WHERE name = ?", rows[0]["service"])
              sql(database, "UPDATE tasks SET state = 'completed' WHERE id = ?", task_id)
          except RuntimeError:
              sql(database, "ROLLBACK")
              raise
          sql(database, "COMMIT")
          return True
  recover_tasks:
    - |
      from labkit.labs.scale_out.client import sql


      def recover_tasks(database, replica):
          mine = sql(database, "SELECT id FROM tasks WHERE replica = ?", replica)["rows"]
          fail = "UPDATE tasks SET state = 'failed' WHERE id = ? AND state = 'working'"
          return [row["id"] for row in mine if sql(database, fail, row["id"])["changed"]]
mistakes:
  two_replicas:
    - edit: {'"replica": same': '"replica": {"AGENT_STORE": "desk.db"}'}
      probe: approval-crosses
      feedback: who is calling
    - edit: {"- host: localhost:8082": "- {host: 'localhost:8082', weight: 2}"}
      probe: both-replicas-equally
      feedback: equally
    - edit: {', "AGENT_TRUSTED_IDENTITY_HEADER": "x-verified-subject"': ""}
      probe: approver-is-recorded
      feedback: approved by the caller
  approval_desk:
    - edit:
        " AND state = 'waiting'": ""
        "if sql(take": >-
          if sql("SELECT 1 FROM tasks WHERE id = ? AND state = 'waiting'", task_id)["rows"] and sql(take
      probe: one-winner
      feedback: before statement 2
    - edit: {"state = 'waiting'": "replica IS NULL"}
      probe: refuses-a-task-that-is-not-waiting
      feedback: HTTP 409
    - edit: {"        take = ": "        sql('BEGIN IMMEDIATE')\n        take = "}
      probe: ends-its-transaction
      feedback: COMMIT or ROLLBACK
    - edit:
        ", replica = ? WHERE": " WHERE"
        'if sql(take, replica, task_id)["changed"]:': |-
          if sql(take, task_id)["changed"]:
                      sql("UPDATE tasks SET replica = ? WHERE id = ?", replica, task_id)
      probe: state-and-name-together
      feedback: A crash here
  finish_task:
    - edit: {'sql(database, "BEGIN IMMEDIATE")': pass, 'sql(database, "COMMIT")': pass}
      probe: all-or-nothing
      feedback: crashes before its statement 2
    - edit: {"AND replica = ?": "AND ? IS NOT NULL"}
      probe: only-its-own
      feedback: It returns False
    - edit: {"state = 'working'": "state != 'completed'"}
      probe: only-while-working
      feedback: It returns False
    - edit: {"restarts + 1": "1"}
      probe: counts-each-restart
      feedback: a second task
    - edit: {'    sql(database, "COMMIT")': "        sql(database, 'COMMIT')"}
      probe: ends-its-transaction
      feedback: every path
    - edit:
        " AND state = 'working'": ""
        '    sql(database, "BEGIN IMMEDIATE")': |2-
              if not sql(database, "SELECT 1 FROM tasks WHERE id = ? AND state = 'working'", task_id)["rows"]:
                  return False
              sql(database, "BEGIN IMMEDIATE")
      probe: a-cancel-stands
      feedback: cancels before statement 2
    - edit:
        '    sql(database, "BEGIN IMMEDIATE")': |2-
              counts = {row["name"]: row["restarts"] for row in sql(database, "SELECT * FROM services")["rows"]}
              sql(database, "BEGIN IMMEDIATE")
        'restarts + 1 WHERE name = ?",': '? WHERE name = ?", counts[task["service"]] + 1,'
      probe: keeps-the-other-replicas-restart
      feedback: the same service before statement 2
  recover_tasks:
    - edit: {"replica = ?": "replica LIKE ? || '%'"}
      probe: leaves-the-other-replica-alone
      feedback: another replica's
    - edit: {"state = 'working' AND ": ""}
      probe: leaves-ended-tasks
      feedback: It has ended
    - source: |
        from labkit.labs.scale_out.client import sql


        def recover_tasks(database, replica):
            mine = "state = 'working' AND replica = ?"
            ids = [row["id"] for row in sql(database, f"SELECT id FROM tasks WHERE {mine}", replica)["rows"]]
            sql(database, f"UPDATE tasks SET state = 'failed' WHERE {mine}", replica)
            return ids
      probe: a-cancel-stands
      feedback: before statement 2
equivalent:
  approval_desk:
    - reason: The database speaks plain HTTP on this machine, and refuses none of these statements.
      near_misses: ["False -> True", "False -> True (2)", "if reply.is_error: never"]
changed:
  follow_up_elsewhere:
    - edit: {"post(urls.replica": "post(urls.agent"}
      observed: quotes your first question
    - edit: {'first["contextId"]': '"another"'}
      observed: another contextId
  approval_elsewhere:
    - edit: {'stack.restart("replica", AGENT_STORE="replica.db")': ""}
      observed: The service is restarted
  careless_restarts:
    - edit: {"before=2": "before=3"}
      observed: "1"
  failed_by_a_restart:
    - edit: {'stack.kill("replica")': 'stack.kill("agent")', 'stack.start("replica")': 'stack.start("agent")'}
      observed: One that agent is working on
  task_of_the_dead:
    - edit: {"stack.advance_clock(3600)": 'stack.start("replica")'}
      observed: It has failed
