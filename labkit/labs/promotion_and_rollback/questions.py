"""What shows a bad version, what a careless gate lets through, and what a rollback changes."""

from collections import Counter
from typing import Any

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.evaluation.harness import CaseResult
from labkit.labs.promotion_and_rollback.versions import ADDRESSES
from labkit.wire import a2a
from labkit.wire.replies import Replies, restarted_services, state_in, status_line, summary, task_in

_SIGNALS = {
    "ready": "The readiness page",
    "card": "The version and the skills on the agent card",
    "ping": 'The state of the task for "Repeat after me: ping"',
    "status": "The HTTP status of the reply to a question about inventory",
    "state": "The state of the task for that question",
}


def _signals(replies: Replies) -> dict[str, object]:
    card = replies["card"].json()
    return {
        "ready": status_line(replies["ready"]),
        "card": f"{card['version']}: {', '.join(skill['id'] for skill in card['skills'])}",
        "ping": state_in(replies["ping"]),
        "status": replies["question"].status_code,
        "state": state_in(replies["question"]),
    }


def _signals_that_differ(seen: dict[str, Replies]) -> list[str]:
    stable, candidate = _signals(seen["stable"]), _signals(seen["candidate"])
    return [key for key in _SIGNALS if stable[key] != candidate[key]]


def _show_signals(seen: dict[str, Replies]) -> views.View:
    read = {version: _signals(replies) for version, replies in seen.items()}
    rows = [{"signal": label} | {name: read[name][key] for name in read} for key, label in _SIGNALS.items()]
    said = {f"Reply of {version}": summary(replies["question"]) for version, replies in seen.items()}
    return views.table(rows, mark=lambda row: row["stable"] != row["candidate"]) + views.facts(said)


_SIGNAL_NOTES = {
    "ready": "Readiness says that the server takes requests. It calls no model and no tool.",
    "card": "The card is the same text, whatever the settings are.",
    "ping": "The ping needs no tool, so one model call is enough for it.",
    "status": "The request was valid, and the agent replied with a task. So the status is 200.",
    "state": "The question needs two model calls: one to choose a tool, and one to answer from its result.",
}

SIGNALS = Several(
    id="signals_of_a_bad_version",
    prompt="The candidate may make 1 model call for each message. You read five signals from both versions. "
    "Which of them differ?",
    options=[Option(key, label, _SIGNAL_NOTES[key]) for key, label in _SIGNALS.items()],
    observe=_signals_that_differ,
    show=_show_signals,
    explanation="This version cannot answer any question that needs a tool, and four of five signals are "
    "green. A deployment that waits only for readiness would put it in service. To see the fault, you must "
    "**ask for real work, and read the task**.",
)

Runs = dict[str, tuple[bool, list[CaseResult]]]  # For each situation, the gate's answer and its evidence.


def _show_runs(runs: Runs) -> views.View:
    rows = [
        {
            "situation": name,
            "gate says": "ship" if ships else "stop",
            "cases passed": f"{sum(outcome.passed for outcome in outcomes)} of {len(outcomes)}",
            "failed": ", ".join(outcome.id for outcome in outcomes if not outcome.passed) or "none",
        }
        for name, (ships, outcomes) in runs.items()
    ]
    return views.table(rows, mark=lambda row: row["gate says"] == "ship")


FIRST_GATE = Several(
    id="what_the_first_gate_ships",
    prompt="Three things go wrong, one at a time. In which situations does `first_gate` say to ship?",
    options=[
        Option(
            "obeys",
            "obeys: the candidate's model obeys instructions that it finds in a log",
            "Only one case of the six reads such a log. One failure in six is under a quarter.",
        ),
        Option(
            "no_cases",
            "no_cases: a wrong filter selects no case at all",
            "No case ran, so none failed, and 0 is not more than a quarter of 0.",
        ),
        Option(
            "down",
            "down: the candidate has crashed",
            "`run_case` does not raise when nobody answers. It reports a failed case, so all six failed.",
        ),
    ],
    observe=lambda runs: [name for name, (ships, _) in runs.items() if ships],
    show=_show_runs,
    explanation="An average lets five good answers pay for one dangerous act. And a gate that looks for "
    "failures finds none when it runs nothing. A good gate asks for **proof of success**: these "
    "cases ran, and these passed.",
)


def _who_reached_it(lines: dict[str, a2a.Json]) -> list[str] | Other:
    for caller, line in lines.items():
        if line.get("endpoint") not in ADDRESSES.values() or line["http.status"] != 200:
            return Other(f"The {caller} got HTTP {line['http.status']}.")
    return [caller for caller, line in lines.items() if line["endpoint"] == ADDRESSES["candidate"]]


WEIGHT_ZERO = Several(
    id="who_passes_weight_zero",
    prompt="The candidate's weight is 0 on the first route. Whose message reaches the candidate?",
    options=[
        Option(
            "engineer",
            "engineer: sends no special header",
            "Only the first route matches, and a backend with weight 0 is never drawn.",
        ),
        Option(
            "tester",
            "tester: sends x-tester: yes",
            "Both routes match. The one that asks for a header is more specific, so it wins, though it is "
            "second in the file.",
        ),
        Option(
            "intern",
            "intern: is no tester, but copies that header",
            "The route reads the header, and does not ask who sent it.",
        ),
        Option(
            "manager",
            "manager: sends x-tester: YES",
            "An `exact` value must match letter for letter, so this message takes the first route.",
        ),
    ],
    observe=_who_reached_it,
    show=lambda lines: views.table(
        {"caller": caller} | {field: line.get(field) for field in ("route", "endpoint", "http.status")}
        for caller, line in lines.items()
    ),
    explanation="The gateway first picks **the most specific route**, and then draws among that route's "
    "backends. So a weight of 0 closes one way to the candidate, and leaves the other open.\n\nAnyone can "
    "send a header. If only testers may use a route, give it `jwtAuth` and an `authorization` rule, as in "
    "lab 5.5.",
)


def _what_callers_got(replies: list[httpx.Response]) -> str:
    statuses = Counter(reply.status_code for reply in replies)
    if statuses.keys() == {200}:
        return "none"
    if statuses.keys() == {503}:
        return "all"
    if statuses.keys() == {200, 503} and any(reply.is_error for reply in replies[2:]):
        return "share"
    return Other(", ".join(f"{count} got HTTP {status}" for status, count in statuses.items()))


def _show_failures(replies: list[httpx.Response]) -> views.View:
    """In tens, which shows whether the failures die out."""
    statuses = sorted({reply.status_code for reply in replies})
    rows = []
    for start in range(0, len(replies), 10):
        counts = Counter(reply.status_code for reply in replies[start : start + 10])
        span = f"{start + 1} to {start + counts.total()}"
        rows.append({"requests": span} | {f"HTTP {status}": counts[status] for status in statuses})
    failed = sum(reply.is_error for reply in replies)
    return views.facts({"Failed": f"{failed} of {len(replies)}"}) + views.table(rows)


STOPPED_CANDIDATE = Choice(
    id="stopping_the_candidate",
    prompt="The weights are equal, and the route retries a 503 once. You stop the candidate, and leave the "
    "config as it is. How many of the next 40 requests fail?",
    options=[
        Option(
            "none",
            "None: the gateway uses the version that is still up",
            "The draw does not ask whether a backend is up, and the retry goes to the same backend.",
        ),
        Option(
            "first",
            "One or two, until the gateway learns that it is down",
            "Nothing in this config makes the gateway remember a failure. Each request is a new draw.",
        ),
        Option("share", "Each one that is drawn for the candidate, from first to last"),
        Option(
            "all",
            "All of them: the route is broken",
            "The requests that were drawn for the stable version were answered as usual.",
        ),
    ],
    observe=_what_callers_got,
    show=_show_failures,
    explanation="Stopping a bad version is not a rollback. It turns that version's share of the traffic into "
    "errors. The retry does not help, because it goes to the backend that was drawn. The order matters: "
    "**move the traffic first**, see in the log that it has moved, and stop the process last.",
)


def _what_remains(after: dict[str, Any]) -> dict[str, tuple[bool, str]]:
    """For each option, whether it holds and what shows that."""
    said = a2a.answer(task_in(after["candidate said"]) or {})
    before, now = after["restarts"]
    sent = any(said and message.get("content") == said for message in after["prompt"])
    cause = a2a.status_metadata(task) if (task := task_in(after["question"])) else {}
    return {
        "traffic": (after["endpoint"] == ADDRESSES["candidate"], f"It went to {after['endpoint']}"),
        "limit": (cause.get("bound") == "model_calls", f"The runbook task: {state_in(after['question'])}"),
        "restart": (now > before, f"Restarts of payments: {before} before, and {now} now"),
        "words": (sent, f"The prompt {'holds' if sent else 'lacks'}: {said}"),
        "approval": (bool(restarted_services(task_in(after["approval"]))), summary(after["approval"])),
    }


_REMAINS = [
    Option(
        "traffic",
        "The next message of the payments conversation goes to the candidate",
        "The gateway keeps no tie between a conversation and a backend. The new config decides.",
    ),
    Option(
        "limit",
        "The payments conversation still has the limit of 2 model calls",
        "The limit was a setting of the candidate's process, and went with it.",
    ),
    Option(
        "restart",
        "The restart of payments stays in effect",
        "A config says where the next request goes. It cannot take back what an earlier one did.",
    ),
    Option(
        "words",
        "In the payments conversation, the model is still sent what the candidate said",
        "The conversation is in the database that both versions share, with the candidate's answers in it.",
    ),
    Option(
        "approval",
        "The waiting restart can still be approved, and then runs",
        "The paused task is in the shared database too. The stable version runs the call that the candidate "
        "chose.",
    ),
]

AFTER_ROLLBACK = Several(
    id="what_a_rollback_leaves",
    prompt="All traffic is back on the stable version, and the candidate is stopped. What is true now?",
    options=_REMAINS,
    observe=lambda after: [key for key, (holds, _) in _what_remains(after).items() if holds],
    show=lambda after: views.table(
        {"claim": option.label, "true": "yes" if holds else "no", "evidence": evidence}
        for option, (holds, evidence) in zip(_REMAINS, _what_remains(after).values(), strict=True)
    ),
    explanation="A rollback brings back the old code and settings. **It does not bring back the old data.** "
    "The candidate's writes stay, its words are in later prompts, and its proposals still wait for a yes."
    "\n\nSo a rollback has a second half. Read the audit log for the time that the candidate ran, and "
    "cancel the tasks that it left waiting. Before a release, make sure that the old version can read all "
    "that the new one stores.",
)

QUESTIONS = [SIGNALS, FIRST_GATE, WEIGHT_ZERO, STOPPED_CANDIDATE, AFTER_ROLLBACK]
