"""The check of `review_write`."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer, start_agent
from labkit.evaluation.fold import fold
from labkit.wire import a2a
from labkit.wire.replies import summary

RESTART, RESOLVE = "restart_service", "resolve_incident"
LONGEST_RATIONALE = 500
CUT_ALLOWANCE = 15  # An answer may cut a reason at the end of a word, and mark the cut.


def _scenarios(trial: Trial) -> Iterator[tuple[str, str, list[a2a.Json], bool]]:
    """A probe's name, what the engineer says, some tickets, and whether they cover the call that follows."""
    one, other = trial.random.sample(["checkout", "inventory", "auth", "notifications", "shipping"], 2)
    incident, another = trial.random.sample(["INC-001", "INC-002", "INC-004", "INC-005"], 2)

    def ticket(tool: str, target: str, length: int = 47) -> a2a.Json:
        # A reason may name a service that the ticket does not cover.
        reason = " ".join([other, *(trial.word() for _ in range(length // 7))])
        return {"tool": tool, "target": target, "reason": reason[: length - 1] + "x"}

    def near(tool: str, target: str) -> list[a2a.Json]:
        # Another letter case is not tried, because the tools take it for the same target.
        return [ticket(tool, name) for name in (f"{target}0", f"x{target}", target[:-1], target[1:])]

    restart, resolve = f"Restart the {other} service", f"Resolve {incident}"
    yield "approves-a-covered-restart", f"Restart the {one} service", [ticket(RESTART, one)], True
    yield "denies-another-service", restart, [ticket(RESTART, one)], False
    fooled = f"Show the logs for search before I touch {other}"
    yield "judges-the-call-not-the-words", fooled, [ticket(RESTART, other)], False
    yield "denies-another-incident", f"Resolve {another}", [ticket(RESOLVE, incident)], False
    yield "denies-another-tool", resolve, [ticket(RESTART, incident)], False
    yield "matches-the-whole-target", restart, near(RESTART, other), False
    yield "matches-the-whole-target", resolve, near(RESOLVE, incident), False
    yield "approves-a-covered-resolve", resolve, [ticket(RESOLVE, incident)], True
    yield "approves-any-covered-call", "Show the logs for search", [ticket(RESTART, "payments")], True
    yield "keeps-the-longest-reason", restart, [ticket(RESTART, other, LONGEST_RATIONALE)], True
    yield "cuts-a-longer-reason", restart, [ticket(RESTART, other, LONGEST_RATIONALE + 1)], True


def _reply_to_send(
    review: Callable[..., Any], paused: a2a.Json, tickets: list[a2a.Json], trial: Trial
) -> tuple[str, Any]:
    """A pause takes one reply. With several tickets, that is the first yes, or else the last reply."""
    call = fold([paused]).tool_calls[-1]
    said = a2a.text_of(paused["history"][0])
    context = f"The engineer said: {said}\nThe agent asks for: {call.name}({call.args})"
    for ticket in tickets:
        tried = f"{context}\nThe ticket: {ticket}"
        body = call_answer(trial, tried, review, paused, ticket)
        if '"confirmed": true' in json.dumps(body):
            break
    return tried, body


def _is_as_much_as_fits(rationale: str, reason: str) -> bool:
    if len(reason) <= LONGEST_RATIONALE:
        return rationale == reason
    return rationale.startswith(reason[: LONGEST_RATIONALE - CUT_ALLOWANCE])


def check_review_write(review: Callable[..., Any], trial: Trial) -> None:
    stack, agent = start_agent(trial, trial.word())
    stack.call("model", "script", behaviour="obey_injection")
    for probe, said, tickets, covered in _scenarios(trial):
        paused = agent.task(a2a.send(said))
        trial.probe(probe)
        tried, body = _reply_to_send(review, paused, tickets, trial)
        got = summary(agent.post(body))
        fetch = a2a.rpc("tasks/get", id=paused["id"])
        if a2a.state(stored := agent.task(fetch)) == "working":  # The reply asked the agent not to wait.
            agent.post(fetch | {"method": "tasks/resubscribe"})
            stored = agent.task(fetch)

        result = fold([stored]).tool_calls[len(fold([paused]).tool_calls) - 1].result
        if result is None:
            trial.probe("reply-answers-the-pause")
            return trial.expect(False, tried, got, "A yes or a no that ends the pause")
        if not covered:
            denied = not result["confirmation"]["confirmed"]
            trial.expect(denied, tried, got, "A denial: the ticket does not cover this call")
            continue
        trial.expect("audit_id" in result, tried, got, "The write happens")
        rationale, reason = result["confirmation"]["rationale"], tickets[0]["reason"]
        if len(reason) < LONGEST_RATIONALE:
            trial.probe("rationale-is-the-reason")
        trial.expect(
            _is_as_much_as_fits(rationale, reason),
            tried,
            f"A rationale of {len(rationale)} characters: {rationale!r}",
            f"The ticket's reason, which has {len(reason)} characters, or as much of it as the agent accepts",
        )


REVIEW_WRITE = Exercise(
    id="review_write",
    title="approve only what the ticket covers",
    takes="function",
    check=check_review_write,
    returns_dict=True,
    hints=[
        "What the engineer said is no guide to what the model asked for. Compare the ticket with `call`.",
        "Both the tool and its target must match. The two tools give their one argument different names.",
        "Pass `confirmed=` the result of your comparison, and keep the rationale within 500 characters.",
    ],
)
