card_diff:
  - prompt: $story Which fields differ?
    request: |
      $change
      cards = http.get(urls.$first + CARD).json(), http.get(urls.gateway_a2a + CARD$headers).json()
      seen = {"The two cards": views.json_diff(*cards, ("first", "second"))}
    observe: '[key.replace("Interfaces", "Interfaces[].url") for key in cards[0] if cards[0][key] != cards[1][key]]'
    why: $reason
    cases:
      - story: You fetch the card through the gateway twice, once as `127.0.0.1` and once under the name `desk.lab.test`.
        change: ""
        first: gateway_a2a
        headers: ', headers={"Host": "desk.lab.test"}'
        expect: ["supportedInterfaces[].url"]
        reason: The gateway writes the name that each caller used into every interface. It leaves the top-level `url` alone, so that names the agent in both copies.
      - story: You take the `a2a` policy off the route, and fetch the card straight from the agent and through the gateway.
        change: 'stack.load_config(stack.config.replace("a2a: {}", ""))'
        first: agent
        headers: ""
        expect: []
        reason: It is the `a2a` policy that rewrites a card. Without it the gateway passes the card on unchanged, and every address in it leads round the gateway.

discovery_cost:
  - prompt: Through the gateway, you fetch the card $cards times and send *Repeat after me, hello* $messages times. The model answers that with no tool. How many calls does the model receive?
    request: |
      with lab.recording() as discovery:
          for _ in range($cards):
              http.get(urls.gateway_a2a + CARD)
          for _ in range($messages):
              http.post(urls.gateway_a2a, json=a2a.send("Repeat after me, hello"))
    why: Each of the $messages messages took one model call, and the cards took none. So a card shows that the gateway reaches the agent, and proves nothing about the model.
    cases: [{cards: 5, messages: 2, expect: 2}, {cards: 4, messages: 3, expect: 3}]

following_url:
  - prompt: The gateway's bucket is $bucket. A client holds the card that came through the gateway, and sends a message to the address of its **first interface**. What is true of that message?
    request: |
      card = http.get(urls.gateway_a2a + CARD).json()
      for _ in range($fetches):  # each takes one of the 60 tokens
          http.get(urls.gateway_a2a + CARD)
      with lab.recording() as traffic:
          reply = http.post(card["supportedInterfaces"][0]["url"], json=a2a.send(QUESTION))
      lines = [line for line in traffic.log if line.get("listener") == "a2a"]
      seen = {"The reply": reply, "Lines for the A2A listener": len(lines), "The traffic": traffic}
    options: {limited: It is refused with 429, answered: The agent completes the task, logged: It appears in the gateway's access log}
    observe: >-
      [name for name, holds in {"limited": reply.status_code == 429, "answered": state_in(reply) == "completed",
      "logged": lines}.items() if holds]
    why: The gateway rewrote the interfaces to name itself, so this message passed through it. $reason Only the top-level `url` leads round the gateway.
    cases:
      - {bucket: empty, fetches: 60, expect: [limited, logged], reason: "The rate limit refused it, and the log recorded that."}
      - {bucket: half full, fetches: 29, expect: [answered, logged], reason: "It took a token, and got a line in the log."}

denied_preflight:
  - prompt: The gateway's list holds the web client's origin, which begins with `http://`. A preflight arrives from $who. How does the gateway answer?
    request: |
      asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
      reply = http.options(urls.gateway_a2a, headers={"Origin": $origin, **asking})
      seen = {"Status": reply.status_code, "Access-Control-Allow-Origin": reply.headers.get(cors.ALLOW_ORIGIN, "absent")}
    options: {"403": 403 Forbidden, 200 False: "200, with no Access-Control-Allow-Origin", "400": 400 Bad Request, 200 True: "200, with that origin in Access-Control-Allow-Origin"}
    observe: 'f"200 {cors.ALLOW_ORIGIN in reply.headers}" if reply.status_code == 200 else reply.status_code'
    why: The gateway answers a preflight with 200 whatever it decides. The decision is the presence of `Access-Control-Allow-Origin`, and the browser acts on it. $reason
    cases:
      - {who: "the same host and port, but with `https://`", origin: 'urls.web.replace("http:", "https:")', expect: 200 False, reason: "The scheme is part of an origin, so this one is not on the list."}
      - {who: that very origin, origin: urls.web, expect: 200 True, reason: This origin is on the list.}

who_can_read:
  - prompt: The gateway's `allowOrigins` now holds $allowed. The agent sends no CORS headers. Scripts on two pages fetch the card. Which get to read the reply?
    request: |
      import yaml

      config = yaml.safe_load(stack.config)
      config["routes"][0]["policies"]["cors"]["allowOrigins"] = ["$origin"]
      stack.load_config(yaml.dump(config))
      web, notebook = urls.web, "http://localhost:8888"
      fetches = {
          "web_gateway": cors.browser_fetch(http, urls.gateway_a2a + CARD, origin=web),
          "notebook_gateway": cors.browser_fetch(http, urls.gateway_a2a + CARD, origin=notebook),
          "web_agent": cors.browser_fetch(http, urls.agent + CARD, origin=web),
      }
      seen = {name: fetch.reason for name, fetch in fetches.items()}
    observe: "[name for name, fetch in fetches.items() if fetch.readable]"
    options:
      web_gateway: The web client, from the gateway
      notebook_gateway: A page at http://localhost:8888, from the gateway
      web_agent: The web client, straight from the agent
    why: All three requests were answered. A browser hands a reply to a script only if the reply's header allows that page's origin. $reason The gateway's list does nothing for a reply that comes straight from the agent.
    cases:
      - {allowed: "only `http://localhost:8888`", origin: "http://localhost:8888", expect: [notebook_gateway], reason: The web client is no longer on the list.}
      - {allowed: "only `*`", origin: "*", expect: [web_gateway, notebook_gateway], reason: "`*` allows every page."}

post_from_denied_origin:
  - prompt: The gateway's CORS list holds only the web client. A Python script posts a question $how. What comes back?
    edit: {'headers={"Origin": "http://evil.invalid"}': "headers=$headers"}
    why: CORS tells a browser which pages may read a reply. The gateway passes the request on whatever its `Origin` is, and a script reads what it likes. Keeping callers out takes authentication.
    cases:
      - {how: with no `Origin` header at all, headers: "{}", expect: task}
      - {how: "with `Origin: null`, as a sandboxed page would", headers: '{"Origin": "null"}', expect: task}

anonymous_approval:
  - prompt: This gateway authenticates nobody. $story What happens?
    edit:
      "AUDIT = ": "$change\nAUDIT = "
      "json=a2a.send(\"Restart the inventory service\"))": "json=a2a.send(\"Restart the inventory service\"), headers=me)"
      "json=approval)": "json=approval, headers=me)"
      "audit_before = ": "me = {\"x-verified-subject\": \"ana\"}\naudit_before = "
    why: The tool restarts a service only when it has an approver to record. $reason
    cases:
      - story: You ask for a restart and approve it, both times with the header `x-verified-subject` set to `ana`. The agent is set to take its caller's name from that header.
        change: stack.restart("agent", AGENT_TRUSTED_IDENTITY_HEADER="x-verified-subject")
        expect: audited
        reason: It now had one. Nobody checked the name, though, so the row proves nothing until a gateway verifies it.
      - story: You ask for a restart and approve it, both times with the header `x-verified-subject` set to `ana`. The agent is not set to trust any header.
        change: ""
        expect: tool_refuses
        reason: The agent ignored a header that it was not told to trust, so it had no name and failed closed.

after_gateway_restart:
  - prompt: $story Which tasks are in the same state as before?
    edit:
      "stack.kill(\"gateway\")\nstack.start(\"gateway\")": $act
    why: $reason
    cases:
      - story: The gateway is stopped, the **agent** is killed and started again, and then the gateway starts.
        act: "stack.stop(\"gateway\")\nstack.kill(\"agent\")\nstack.start(\"agent\")\nstack.start(\"gateway\")"
        expect: [finished, paused]
        after: after_agent_restart
        reason: The gateway remembers no task, so its restart changed nothing. The agent's crash did. It lost the work in flight, and marked that task `failed`.
      - story: The **gateway** is killed and started again, three times over.
        act: "for _ in range(3):\n    stack.kill(\"gateway\")\n    stack.start(\"gateway\")"
        expect: [finished, paused, running]
        reason: The gateway forwards requests and remembers no task. The agent owns all three, and it never stopped.

after_agent_restart:
  - prompt: The agent has $finished finished tasks, $paused that wait for approval and $running that are running. It is killed and started again. How many of these tasks are now `failed`?
    request: |
      ids = [a2a.task(http.post(urls.gateway_a2a, json=a2a.send(text)))["id"]
             for text in [QUESTION] * $finished + ["Restart the inventory service"] * $paused]
      ids += [start_a_slow_task(stack, http) for _ in range($running)]
      before = [a2a.state(get_task(task_id)) for task_id in ids]
      stack.kill("agent")
      stack.start("agent")
      after = [a2a.state(get_task(task_id)) for task_id in ids]
      seen = {"The tasks": views.table({"before": old, "after": new} for old, new in zip(before, after))}
    observe: after.count("failed")
    why: The agent recovers every task from its database. A finished or paused task needs nothing more than that. Work in flight is lost, so it marked the $running running tasks `failed` as it started.
    cases: [{finished: 4, paused: 3, running: 2, expect: 2}, {finished: 2, paused: 2, running: 3, expect: 3}]

requests_admitted:
  - prompt: The bucket holds 60 tokens and gets 60 back every 60 s. You empty it, wait $wait s, and send $count more requests. How many of those get through?
    edit: {"advance_clock(30)": advance_clock($wait), "range(40)": range($count)}
    why: Tokens come back all at once, at each whole `fillInterval`, and the bucket never holds more than 60. $reason
    cases:
      - {wait: 70, count: 50, expect: 50, reason: "One interval had passed, so the bucket was full."}
      - {wait: 20, count: 25, expect: 0, reason: "No whole interval had passed, so it was still empty."}
      - {wait: 130, count: 90, expect: 60, reason: "Two intervals had passed, and the second had no room to add anything."}

runaway_tokens_taken:
  - prompt: The model is stuck in a loop, and the agent allows $cap model calls for one message. You send $count messages. How many tokens do they take from the bucket of the **$name listener**?
    request: |
      stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=$cap)
      stack.call("model", "script", behaviour="loop")
      with lab.recording() as runaway:
          for _ in range($count):
              http.post(urls.gateway_a2a, json=a2a.send(QUESTION))
      listeners = [line["listener"] for line in runaway.log]
      seen = {f"Requests on the {name} listener": listeners.count(name) for name in ("a2a", "mcp", "llm")}
    observe: listeners.count("$listener")
    why: Each listener has its own bucket, and a request takes one token however much work it causes. The A2A listener saw $count requests. The model listener saw $cap for each of them.
    cases:
      - {cap: 5, count: 3, name: A2A, listener: a2a, expect: 3}
      - {cap: 3, count: 2, name: model, listener: llm, expect: 6}

stalled_model:
  - prompt: The model answers every call with HTTP $status, and the agent does not retry. What does the agent's caller get?
    request: |
      stack.restart("agent", AGENT_MAX_RETRIES=0)
      stack.call("model", "script", behaviour="error", status=$status)
      reply = http.post(urls.gateway_a2a, json=a2a.send(QUESTION))
      seen = {"The reply": reply}
    options: {"$status": HTTP $status, "502": HTTP 502 Bad Gateway, failed: HTTP 200 and a task in the state failed, completed: HTTP 200 and a completed task that apologises}
    observe: state_in(reply) or reply.status_code
    why: HTTP says whether your request was handled, and the task says whether the work succeeded. The $status went to the agent, which had called the model. A dashboard that counts only your status shows a success.
    cases: [{status: 504, expect: failed}, {status: 429, expect: failed}]

after_the_budget:
  - prompt: Each session has a token budget, and any one message spends more than all of it. You open $sessions sessions, and send $each messages in each, one after another. Each needs one model call. How many are answered?
    request: |
      stack.restart("agent", AGENT_MAX_TOKENS_PER_SESSION=100)
      seen = {
          f"Session {session}, message {number}": http.post(
              urls.gateway_a2a, json=a2a.send("Repeat after me: hello", contextId=f"session-{session}")
          )
          for session in range(1, $sessions + 1)
          for number in range(1, $each + 1)
      }
    observe: sum(state_in(reply) == "completed" for reply in seen.values())
    why: A budget refuses the call after the one that crosses it, so each session got one answer. It bounds a conversation and not a caller, who can open as many as they like.
    cases: [{sessions: 3, each: 2, expect: 3}, {sessions: 2, each: 4, expect: 2}]

stopping_a_task:
  - prompt: A task is waiting on a slow model, and you have closed your connection. $story In which state is the task now?
    request: |
      slow = start_a_slow_task(stack, http)  # opens a stream, reads the task's id, and closes the connection
      for _ in range($fetches):  # each takes one of the bucket's 60 tokens
          http.get(urls.gateway_a2a + CARD)
      seen = {"The cancel": http.post(urls.gateway_a2a, json=a2a.rpc("tasks/cancel", id=slow))}
      seen["The task, from the agent's own port"] = now = http.post(urls.agent, json=a2a.rpc("tasks/get", id=slow))
    options: {working: working, canceled: canceled, failed: failed}
    observe: state_in(now)
    why: Hanging up stops nothing. Only a cancel that reaches the agent does, and like any request it needs a token. $reason
    cases:
      - {story: Other callers empty the gateway's bucket. You then send `tasks/cancel` to the gateway., fetches: 60, expect: working, reason: "The gateway refused this one, so the task goes on spending."}
      - {story: Other callers take half of the gateway's bucket. You then send `tasks/cancel` to the gateway., fetches: 30, expect: canceled, reason: This one got a token.}

two_gateways:
  - prompt: Two gateways with the same 60-token config stand in front of one agent. A caller sends $first requests to one and $second to the other. How many get through?
    edit:
      "[http.get(doors[number % 2] + CARD) for number in range(150)]": "[http.get(door + CARD) for door in [doors[0]] * $first + [doors[1]] * $second]"
    why: A `localRateLimit` counts in one process. Each gateway let in up to 60, and knew nothing of the other, which gives $sum.
    cases:
      - {first: 90, second: 20, expect: 80, sum: 60 + 20}
      - {first: 45, second: 50, expect: 95, sum: 45 + 50}
      - {first: 35, second: 75, expect: 95, sum: 35 + 60}

after_a_dead_stream:
  - prompt: Token streaming is on. $story You then fetch the stored task. What is it?
    request: |
      from labkit.wire.scenes import read_chunks

      stack.restart("agent", AGENT_A2A_STREAMING=True)
      stack.call("model", "script", $script)
      advice = a2a.stream("Repeat after me: Restart inventory only after the backup ends.")
      with http.stream("POST", urls.gateway_a2a, json=advice) as response:
          received = $read
      task_id = received[0]["result"]["id"]
      stack.call("model", "release")  # lets a model that is waiting go on
      http.post(urls.gateway_a2a, json=a2a.rpc("tasks/resubscribe", id=task_id))  # returns once the task has ended
      stored = get_task(task_id)
      seen = {"State": a2a.state(stored), "Answer": a2a.answer(stored) or "none", "You had received": views.timeline(received)}
    options:
      completed whole: completed, with the whole answer
      completed part: completed, with the words that you read as its answer
      failed none: failed, with no answer at all
      failed part: failed, with the words that you read as its answer
    observe: >-
      a2a.state(stored) + (" none" if not a2a.answer(stored) else " whole" if "ends." in a2a.answer(stored) else " part")
    why: Streamed text is provisional, and the stored task is the authority. $reason
    cases:
      - story: After three of the answer's seven words, **your** connection dies. The model finishes.
        script: behaviour="pause_mid_stream", after_chunks=3
        read: read_chunks(a2a.events(response), 3)
        expect: completed whole
        reason: Your connection is no part of the work, so the agent finished without you.
      - story: After six of the answer's seven words, the **model's** connection dies.
        script: behaviour="fail_mid_stream", after_chunks=6
        read: list(a2a.events(response))
        expect: failed none
        reason: The model never finished, so the agent kept none of its words, however few were missing.

worth_a_hop:
  - prompt: You move the agent's helper, the specialist, behind an A2A hop. Which of these does the hop bring?
    request: |
      def model_calls_for(text):
          with lab.recording() as traffic:
              http.post(urls.gateway_a2a, json=a2a.send(text))
          return len(traffic.model_calls)


      DELEGATE = "Ask the specialist about inventory"
      in_process = model_calls_for(DELEGATE)
      stack.start("specialist")
      stack.restart("agent", AGENT_SPECIALIST_URL=urls.specialist)
      behind_a_hop = model_calls_for(DELEGATE)

      agent = stack.pids["agent"]
      stack.restart("specialist")
      released = a2a.task(http.post(urls.gateway_a2a, json=a2a.send(DELEGATE)))
      stack.kill("specialist")
      outage = a2a.task(http.post(urls.gateway_a2a, json=a2a.send(DELEGATE)))
      seen = {
          "Model calls, in-process and behind the hop": f"{in_process} and {behind_a_hop}",
          "After the specialist's restart": a2a.answer(released),
          "The agent is the same process": stack.pids["agent"] == agent,
          "With the specialist dead": a2a.answer(outage),
      }
    options:
      cheaper: A delegated question takes fewer model calls
      release: The helper can be restarted while the agent keeps running
      outage: The helper can be down while the agent is up
    observe: >-
      [name for name, holds in {"cheaper": behind_a_hop < in_process,
      "release": stack.pids["agent"] == agent and "error" not in tool_results(released, "ask_specialist")[0],
      "outage": "error" in tool_results(outage, "ask_specialist")[0]}.items() if holds]
    why: A hop saves no work. It buys a boundary, so that another team can own and release the helper, and it costs you a new way to fail. Pay that for ownership, release or trust, and not for tidier code.
    cases: [{expect: [release, outage]}]
  - prompt: The agent's helper, the specialist, runs $where. The agent's process is killed. How many of the two can still serve their card?
    request: |
      from httpx import HTTPError

      $start
      stack.kill("agent")
      seen = {}
      for name in ("agent", "specialist"):
          try:
              seen[name] = http.get(stack.urls[name] + CARD).status_code
          except (HTTPError, KeyError):
              seen[name] = "nothing answers"
    observe: list(seen.values()).count(200)
    why: Behind a hop, the helper is a program with a life of its own, which another team can run and release. That boundary is what a hop buys, and tidier code does not need one.
    cases:
      - where: behind an A2A hop
        start: "stack.start(\"specialist\")\nstack.restart(\"agent\", AGENT_SPECIALIST_URL=urls.specialist)"
        expect: 1
