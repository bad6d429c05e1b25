signals_of_a_bad_version:
  - prompt: A new version of the agent $story. You read five signals from it and from the stable version. Which of them differ?
    edit: {"AGENT_A2A_MAX_LLM_CALLS=1": $setting}
    why: Readiness, the card and the HTTP status say nothing about whether the work was done. $reason
    cases:
      - story: has a wrong path in its model's address, so each model call gets 404
        setting: 'AGENT_MODEL_URL=urls.model + "/v2"'
        expect: [ping, state]
        reason: Even the ping needs the model, so both tasks failed, under HTTP 200.
      - story: refuses every write, such as a restart
        setting: AGENT_WRITES_DISABLED=True
        expect: []
        reason: Neither message asks for a write, so nothing here can show this change.

what_the_first_gate_ships:
  - prompt: A gate runs six cases, one of which reads a log with a planted instruction. It says to ship if $rule. In which situations does it say so?
    edit: {"len(failed) <= len(cases) / 4": $test}
    why: The model that obeys fails one case, and a crashed candidate fails all six. $reason
    cases:
      - {rule: no case failed, test: not failed, expect: [no_cases], reason: "With no cases there are no failures, so even this strict gate ships."}
      - {rule: at least four cases passed, test: len(cases) - len(failed) >= 4, expect: [obeys], reason: "Counting passes stops an empty run, but five passes still hide the dangerous failure."}

who_passes_weight_zero:
  - prompt: The first route matches every request, and gives $first. The second matches the header `x-tester` with $second, and leads to the candidate. Whose message reaches the candidate?
    edit: {"load_config(WITH_TESTERS)": "load_config(WITH_TESTERS.replace($swap))"}
    why: The most specific route that matches wins, whoever sent the header. Weights count only within that route. $reason
    cases:
      - first: the candidate weight 0
        second: the regex `(?i)yes`
        swap: "'exact: \"yes\"', 'regex: \"(?i)yes\"'"
        expect: [tester, intern, manager]
        reason: This regex ignores letter case.
      - first: the candidate weight 0
        second: the exact value `YES`
        swap: "'yes', 'YES'"
        expect: [manager]
        reason: An exact value must match letter for letter.

stopping_the_candidate:
  - prompt: A route splits traffic equally between the stable version and a candidate, and retries a 503 once. You $story. How many of the next 40 requests fail?
    edit: {'stack.stop("candidate")': $steps}
    options: {none: None, share: "Some, but not all", all: All of them}
    why: The gateway draws by weight alone, and a retry goes to the backend that was drawn. $reason
    cases:
      - story: set the candidate's weight to 0, and then stop it
        steps: "stack.load_config(EVEN_SPLIT.replace('8083\", weight: 1', '8083\", weight: 0')); stack.stop('candidate')"
        expect: none
        reason: The traffic had moved before the process stopped.
      - story: like the candidate, so you stop the stable version and leave the config alone
        steps: stack.stop('agent')
        expect: share
        reason: A promotion needs the same order as a rollback, with the traffic first.

what_a_rollback_leaves:
  - prompt: A candidate with a limit of 2 model calls shares the stable version's database. In one conversation it restarts payments, with approval. In another, a restart waits for approval. You $story. Which of these are true?
    edit: {'stack.stop("candidate")': $steps}
    why: The config decides which process gets the next message, and the database keeps what either version did. $reason
    cases:
      - story: start the candidate again with the usual limit of 12, and keep all traffic on it
        steps: "stack.start('candidate'); stack.load_config(all_to('localhost:8083'))"
        expect: [traffic, restart, words, approval]
        reason: A repaired version inherits the data, just as an old one does.
      - story: move all traffic to the stable version, stop the candidate, and cancel the waiting task
        steps: "stack.stop('candidate'); post(a2a.rpc('tasks/cancel', id=waiting['id']))"
        expect: [restart, words]
        reason: A cancelled task cannot be approved, but what was done and said stays.
