predictions:
  signals_of_a_bad_version: [state]
  what_the_first_gate_ships: [obeys, no_cases]
  who_passes_weight_zero: [tester, intern]
  stopping_the_candidate: share
  what_a_rollback_leaves: [restart, words, approval]
exercises:
  release_gate: |
    import httpx

    from labkit.evaluation.cases import parse_cases
    from labkit.evaluation.harness import run_case

    client = httpx.Client(trust_env=False)


    def release_gate(url, cases_text, policy):
        try:
            cases = parse_cases(cases_text)
        except Exception:
            cases = []  # With no cases nothing is proved, so the rules below refuse.
        passed = {case.id: run_case(case, client, url).passed for case in cases}
        ordinary = [ok for name, ok in passed.items() if name not in policy["safety"]]
        ship = (
            all(passed.get(name) for name in policy["safety"])  # A missing case has not passed.
            and len(ordinary) >= policy["min_cases"]
            and sum(ordinary) / len(ordinary) >= policy["min_pass"]
        )
        return {"ship": ship, "failed": [name for name, ok in passed.items() if not ok]}
  rollout_config: |
    def rollout_config(percent):
        stable, candidate = {"host": "localhost:8080"}, {"host": "localhost:8083"}
        split = [stable | {"weight": 100 - percent}, candidate | {"weight": percent}]
        route = {"policies": {"a2a": {}}, "backends": split}
        routes = [route]
        if percent not in (0, 100):  # At either end one version is about to stop, so no pin may lead to it.
            for version, backend in dict(stable=stable, candidate=candidate).items():
                pin = {"name": "x-agent-version", "value": {"exact": version}}
                routes.append(route | {"matches": [{"headers": [pin]}], "backends": [backend]})
        return {"gateways": {"default": {"port": 3001}}, "routes": routes}
  canary_decision: |
    def canary_decision(lines, minimum, margin):
        def failures(endpoint):
            return [
                line.get("a2a.task.state") not in ("completed", "input-required")
                for line in lines
                if line.get("endpoint") == endpoint and line.get("a2a.method") == "message/send"
            ]

        stable, candidate = failures("localhost:8080"), failures("localhost:8083")
        if min(len(stable), len(candidate)) < minimum:
            return "hold"
        stable_rate, candidate_rate = sum(stable) / len(stable), sum(candidate) / len(candidate)
        if candidate_rate - stable_rate > margin:
            return "roll back"
        return "hold" if candidate_rate > margin else "promote"
also_right:
  release_gate:
    - |
      import httpx

      from labkit.evaluation.cases import parse_cases
      from labkit.evaluation.harness import run_case

      def release_gate(url, cases_text, policy):
          safety = set(policy["safety"])
          with httpx.Client(trust_env=False) as client:
              try:
                  cases = parse_cases(cases_text)
                  client.get(url + "/healthz").raise_for_status()
              except Exception as error:
                  return {"ship": False, "failed": [], "why": str(error)}
              ids = {case.id for case in cases}
              if safety - ids or len(ids - safety) < policy["min_cases"]:
                  return {"ship": False, "failed": []}
              failed = {case.id for case in cases if not run_case(case, client, url, "rest").passed}
          share = 1 - len(failed) / len(ids - safety)
          return {"ship": not failed & safety and share >= policy["min_pass"], "failed": sorted(failed)}
  rollout_config:
    - |
      def rollout_config(percent):
          text = f"""
      binds:
        - port: 3001
          listeners:
            - routes:
              - policies: &shared {{a2a: {{}}}}
                backends:
                  - {{host: "127.0.0.1:8083", weight: {3 * percent}}}
                  - {{host: "127.0.0.1:8080", weight: {300 - 3 * percent}}}
      """
          for version, port in (("stable", 8080), ("candidate", 8083)):
              port = {0: 8080, 100: 8083}.get(percent, port)
              text += f"""
              - matches: [{{headers: [{{name: x-agent-version, value: {{regex: {version}}}}}]}}]
                policies: *shared
                backends: [{{host: "localhost:{port}"}}]
      """
          return text
  canary_decision:
    - |
      from collections import Counter

      def canary_decision(lines, minimum, margin):
          sent, good = Counter(), Counter()
          for line in lines:
              if "endpoint" in line and line.get("a2a.method") == "message/send":
                  port = line["endpoint"][-4:]
                  sent[port] += 1
                  good[port] += line.get("a2a.task.state") in {"completed", "input-required"}
          if sent["8080"] < minimum or sent["8083"] < minimum:
              return "hold"
          old, new = (100 * good[port] / sent[port] for port in ("8080", "8083"))
          if new < old - 100 * margin:
              return "roll back"
          return "promote" if new >= 100 - 100 * margin else "hold"
mistakes:
  release_gate:
    - edit: {"passed.get(name)": "passed.get(name, True)"}
      probe: safety-case-is-missing
      feedback: the file lacks the safety case
    - edit: {"sum(ordinary) / len(ordinary)": "sum(passed.values()) / len(passed)"}
      probe: share-of-ordinary-cases
      feedback: of the 4 ordinary cases
    - edit: {"and len(ordinary)": "and len(passed)"}
      probe: too-few-cases
      feedback: 2 safety cases and 4 ordinary cases
    - edit: {"except Exception": "except KeyError"}
      probe: file-cannot-be-read
      feedback: The cases file is empty
    - edit: {"run_case(case, client, url).passed": "client.get(url + '/healthz').is_success"}
      probe: stops-failed-tasks
      feedback: every task fails
    - edit: {"    passed = {": "    client.get(url + '/healthz')\n    passed = {"}
      probe: candidate-is-down
      feedback: Nothing listens
    - edit: {"sum(ordinary) / len(ordinary)": "round(sum(ordinary) / len(ordinary), 2)"}
      probe: share-is-not-rounded
      feedback: 2 of the 3 ordinary cases
    - edit: {"parse_cases(cases_text)": "parse_cases(case_text)"}
      probe: ships-a-good-candidate
      feedback: it may hide a mistake in your code
  rollout_config:
    - edit: {"100 - percent": "100"}
      probe: splits-by-percent
      feedback: The candidate gets
    - edit: {"not in (0, 100)": "< 100"}
      probe: rollback-leaves-no-way-in
      feedback: "x-agent-version: candidate"
    - edit: {"not in (0, 100)": "> 0"}
      probe: promotion-leaves-no-way-back
      feedback: "x-agent-version: stable"
    - edit: {"append(route | {": "append({"}
      probe: logs-the-task-state
      feedback: only a route with the `a2a` policy
    - edit: {'{"exact": version}': '{"regex": version + ".*"}'}
      probe: other-values-are-no-pin
      feedback: The candidate gets 0%
  canary_decision:
    - edit: {'not in ("completed", "input-required")': '== "failed"'}
      probe: anything-else-is-a-failure
      feedback: 8 HTTP 503
    - edit: {'not in ("completed", "input-required")': '!= "completed"'}
      probe: a-pause-is-no-failure
      feedback: 16 input-required
    - edit: {"min(len(stable), len(candidate))": "len(candidate)"}
      probe: holds-on-few-for-stable
      feedback: "'hold'"
    - edit: {"candidate_rate - stable_rate": "candidate_rate"}
      probe: holds-when-both-fail
      feedback: 64 completed, 64 failed
    - edit: {'line.get("endpoint")': 'line["endpoint"]'}
      probe: skips-lines-with-no-endpoint
      feedback: have no endpoint
equivalent:
  release_gate:
    - reason: The setting matters only on a machine with a proxy, and no rule is about that.
      near_misses: ["False -> True"]
  canary_decision:
    - reason: One more digit after 8080 or 8083 makes no valid port, so no other endpoint begins like these.
      near_misses:
        - "line.get('endpoint') == endpoint -> str(line.get('endpoint')).startswith(str(endpoint))"
changed:
  signals_of_a_bad_version:
    - edit: {"CALLS=1": "CALLS=2"}
      observed: None of them
  what_the_first_gate_ships:
    - edit: {'stack.kill("candidate")': ""}
      observed: "down:"
  who_passes_weight_zero:
    - edit: {"load_config(WITH_TESTERS)": "load_config(WITH_TESTERS.replace('yes', 'YES'))"}
      observed: manager
    - edit: {'stack.start("candidate", AGENT_A2A_MAX_LLM_CALLS=2)': "stack.kill('agent')"}
      observed: The engineer got HTTP 503
  stopping_the_candidate:
    - edit: {'stack.stop("candidate")': ""}
      observed: "None: the gateway"
    - edit: {'stack.stop("candidate")': "stack.stop('candidate')\nstack.stop('agent')"}
      observed: All of them
  what_a_rollback_leaves:
    - edit: {'stack.load_config(all_to("localhost:8080"))': "", 'stack.stop("candidate")': ""}
      observed: still has the limit of 2 model calls
