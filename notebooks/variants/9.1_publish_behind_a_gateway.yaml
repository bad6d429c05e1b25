studio_serves_strangers:
  - prompt: Every reply from Studio allows every origin. A script calls Studio $how. Which of its calls succeed?
    edit: {'stranger = {"Origin": "http://evil.invalid"}': "caller = $headers", "headers=stranger": headers=caller}
    why: The `Origin` has no part in who gets in. Studio checks a token for `/messages`, and for neither of the other two. $reason
    cases:
      - {how: "with a valid token, and claims to be from `http://evil.invalid`", headers: '{"Origin": "http://evil.invalid", "Authorization": "Bearer " + stack.token("ops-admin")}', expect: [manifest, tasks, messages], reason: This caller had one.}
      - {how: "with no token, and claims to be from Studio's own origin", headers: '{"Origin": urls.studio}', expect: [manifest, tasks], reason: So a stranger can still run tasks on your model.}

studio_behind_cors:
  - prompt: The gateway in front of Studio allows only the origin `https://console.lab.test`, and $rule. Studio's own replies allow every origin. A script with no token posts a task, $how. What happens?
    edit:
      'headers={"Origin": "http://evil.invalid"}': headers=$headers
      "      cors:": "$policy      cors:"
    why: CORS only tells a browser what a page may read, and keeps no caller out. $reason
    cases:
      - {rule: has no other policy, policy: "", how: with no `Origin` header, headers: "{}", expect: readable, reason: "Nothing checked who was calling, so the task ran, and Studio's own header came through."}
      - rule: "has the authorization rule `request.method == \"GET\"`"
        policy: "      authorization: {rules: ['request.method == \"GET\"']}\n"
        how: from the allowed origin
        headers: '{"Origin": "https://console.lab.test"}'
        expect: refused
        reason: Nor does it let one in. The authorization rule refused this POST, though its origin is on the list.

manifest_as_a_card:
  - prompt: Studio's manifest has a `name`, a `version` and a list of `capabilities`. You $change, and validate the result as an A2A v1.0.1 agent card. Which of these required fields pass?
    edit: {"candidate = http.get(f\"{urls.studio}/api/a2a/manifest\").json()": "candidate = http.get(f\"{urls.studio}/api/a2a/manifest\").json()\n$code"}
    why: In a card, `capabilities` is an object of protocol features, the work on offer is under `skills`, and the addresses are under `supportedInterfaces`. $reason With no interface, an A2A client has nothing to call.
    cases:
      - {change: 'replace that list with `{"streaming": true}`', code: 'candidate["capabilities"] = {"streaming": True}', expect: [name, capabilities, version], reason: You repaired only the first of these.}
      - {change: set its `protocolVersion` to `1.0`, code: 'candidate["protocolVersion"] = "1.0"', expect: [name, version], reason: Claiming a version supplies none of these.}

studio_advertised_address:
  - prompt: You fetch the manifest as `https://studio.lab.test`. The gateway passes that on to `localhost:8091` over plain HTTP, and sets $which. How does `endpoints.tasks` begin?
    edit: {"    backends:": "    policies:\n      requestHeaderModifier:\n        set: {$headers}\n    backends:"}
    why: Studio describes the request that it received, unless `X-Forwarded-Host` and `X-Forwarded-Proto` tell it of the original. $reason
    cases:
      - {which: "only `X-Forwarded-Host: studio.lab.test`", headers: "x-forwarded-host: studio.lab.test", expect: public_http, reason: "It was told the name, but not that the caller used HTTPS."}
      - {which: "`X-Forwarded-Host: studio.lab.test` and `X-Forwarded-Proto: https`", headers: "x-forwarded-host: studio.lab.test, x-forwarded-proto: https", expect: public, reason: It was told both.}

studio_stream_failure:
  - prompt: Studio streams an answer of seven words, and the model $act. Which of these does Studio's caller get?
    request: |
      stack.call("model", "script", behaviour="say", text="Restarting is safe only after the backup.")
      stack.call("model", "script", $script)
      reply = http.post(f"{urls.gateway_a2a}/api/a2a/tasks?stream=true", json={"input": {"prompt": "May we restart?"}})
      seen = {"Status": reply.status_code, "The stream": views.code(reply.text.replace("\n\n", "\n"))}
    options: {status: Status 200, error: An error event, done: "[DONE]"}
    observe: >-
      [name for name, holds in {"status": reply.status_code == 200, "error": '"error"' in reply.text,
      "done": "[DONE]" in reply.text}.items() if holds]
    why: The status is sent before the first word, so it cannot say how a stream ends. Only `[DONE]` means finished. $reason
    cases:
      - {act: dies after six of them, script: 'behaviour="fail_mid_stream", after_chunks=6', expect: [status, error], reason: "This task failed, so an error event came in its place."}
      - {act: "writes all of them, slowly", script: 'behaviour="drip", interval_s=0.02', expect: [status, done], reason: This task did finish.}
