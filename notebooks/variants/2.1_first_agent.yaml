executor_returns_early:
  - prompt: An a2a-sdk executor creates a task. Then it $does, and returns. What is the task's state in the reply to `SendMessage`?
    request: |
      class Executor(NoteTaker):
          async def work(self, task, text):
              $first
              $second

      server = lab.serve(example, Executor(), port=9990)
      returned = http.post(server.url, json=a2a.send("The pager works", "1.0"), headers=V1)
    options: {submitted: submitted, working: working, completed: completed, failed: failed}
    observe: state_in(returned)
    why: A task keeps the last state that the executor gave it. $reason
    cases:
      - {does: adds two artifacts, first: 'await task.add_artifact([Part(text="One")])', second: 'await task.add_artifact([Part(text="Two")])', expect: submitted, reason: "A new task is `submitted`, and an artifact does not change that."}
      - {does: "calls `start_work()` and `complete()`, adds no artifact", first: await task.start_work(), second: await task.complete(), expect: completed, reason: The SDK does not ask whether there is an answer.}

chunks_with_one_id:
  - prompt: An executor calls `add_artifact` three times, with the texts `one`, `two` and `three`. $how What does the finished task hold?
    edit: {'artifact_id="count"': $options}
    why: A chunk replaces the artifact that has its id, unless it has `append`. $reason
    cases:
      - {how: Each call has its own `artifact_id`., options: artifact_id=word, expect: separate, reason: Here no two chunks had the same id.}
      - {how: "All have the same `artifact_id`, and the last two have `append=True`.", options: 'artifact_id="count", append=word != "one "', expect: joined, reason: "Here the first chunk made the artifact, and the others added to it."}

cancel_that_does_nothing:
  - prompt: An a2a-sdk agent has started a sweep in another program, the checker. Its `cancel` method $does, and does nothing else. You send `CancelTask`. Which of these are true afterwards?
    edit: {"        pass": "        $line"}
    why: The SDK stores the task as canceled. Only your code tells the stream, or stops work in another program.
    cases:
      - {does: calls `task.cancel()`, line: "await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()", expect: [reply, stream]}
      - {does: asks the checker to stop the sweep, line: 'await httpx.AsyncClient().delete(f"{checker.url}/sweeps/tonight")', expect: [reply, sweep]}

origin_alone:
  - prompt: A gateway's `cors` policy has `allowOrigins` with $whose, and `allowHeaders` with $listed. The web client fetches the card, and then posts an A2A 1.0 message. Which of the two work?
    edit:
      "stack.reset()": |-
        stack.reset()
        policy = {"allowOrigins": [$origin], "allowHeaders": $names}
        route = {"policies": {"cors": policy}, "backends": [{"host": "localhost:9990"}]}
        stack.load_config(json.dumps({"gateways": {"default": {"port": 3001}}, "routes": [route]}))
    why: The card needs the page's origin. A message also needs `content-type` and `a2a-version`. $reason
    cases:
      - {whose: the web client's origin, origin: urls.web, listed: "`content-type`", names: '["content-type"]', expect: card_only, reason: Here one header was missing.}
      - {whose: only another site, origin: '"https://wiki.example"', listed: "`content-type` and `a2a-version`", names: '["content-type", "a2a-version"]', expect: neither, reason: Here the origin was missing.}
      - {whose: the web client's origin, origin: urls.web, listed: "`content-type` and `a2a-version`", names: '["content-type", "a2a-version"]', expect: both, reason: Here nothing was missing.}
