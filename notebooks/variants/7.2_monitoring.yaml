errors_before_the_first:
  - prompt: $story What does a scrape now say about status 500 on the model listener?
    request: |
      stack.restart("gateway")
      break_the_model()
      call_model(2)
      stack.reset()  # The model works again.
      $change
      call_model(3)
      rows = scrape()
      seen = {"The scrape": views.table(rows)}
    options: {"0": A series with the value 0, "2": A series with the value 2, absent: "Nothing: there is no such series"}
    observe: next((row["value"] for row in rows if row["status"] == "500"), "absent")
    why: $reason
    cases:
      - story: A new gateway carries two model calls that get 500. The model is repaired, and three calls go well.
        change: ""
        expect: "2"
        reason: A counter is a total, so it stays at 2 when the errors stop. Only its increase says what is happening now.
      - story: A new gateway carries two model calls that get 500. The model is repaired, the gateway is restarted, and three calls go well.
        change: stack.restart("gateway")
        expect: absent
        reason: The new process has met no 500, and a series is absent until its first event.

errors_at_the_front_door:
  - prompt: Three questions to the agent are answered. Then $story, and $count more questions get no answer. How many requests with a status of 500 or more does the **A2A listener** count?
    edit: {"break_the_model()": $change, "range(2)": range($count)}
    why: $reason
    cases:
      - story: the model's process dies
        change: stack.kill("model")
        count: 4
        expect: 0
        reason: The agent is alive, and reports each failed task in an HTTP 200. The 503s are on the model listener.
      - story: the agent's process dies
        change: stack.kill("agent")
        count: 4
        expect: 4
        reason: No task began, and the gateway itself answered 503. The model listener saw nothing, so this fault needs its own alert.

reading_after_a_restart:
  - prompt: The model listener's series for status 200 reads 5. Then come 4 more calls, $story, and $count more calls. All are answered. What does the next scrape read?
    edit: {'stack.restart("gateway")  # between the scrapes': $change, "call_model(2)": call_model($count)}
    why: $reason
    cases:
      - story: a restart of the gateway
        change: stack.restart("gateway")
        count: 8
        expect: 8
        reason: The new process counted from 0. It has already passed 5, so this series shows no fall, and its reset goes unseen.
      - story: a restart of the model
        change: stack.restart("model")
        count: 3
        expect: 12
        reason: The counter is in the gateway's memory, and the gateway kept running.

windows_that_see_a_blip:
  - prompt: The error budget is 1%. Traffic is steady, and $percent% of model calls fail for $minutes minutes. Over which windows does the burn rate go above 14.4?
    edit: {"minutes=3)": "minutes=$minutes, share=$percent / 100)"}
    why: A burn rate of 14.4 is an error ratio of 14.4%. The three windows reach $peaks.
    cases:
      - {percent: 100, minutes: 2, expect: [5m], peaks: "40%, 13.3% and 3.3%"}
      - {percent: 50, minutes: 20, expect: [5m, 15m, 60m], peaks: "50%, 50% and 16.7%"}

minutes_until_quiet:
  - prompt: The error budget is 1%. Traffic is steady, and every model call fails for 20 minutes. Then the model is repaired. For how many more minutes does the burn rate over $window minutes stay above 14.4? An answer within 5 minutes is right.
    edit: {"ratios(60)": ratios($window)}
    why: The burn rate stays above 14.4 while at least $bad of the window's $window minutes are bad. The longer the window, the longer that takes to end.
    cases:
      - {window: 30, bad: 5, expect: 25}
      - {window: 15, bad: 3, expect: 12}
