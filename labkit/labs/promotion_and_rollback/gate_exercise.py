"""A release gate, tried on candidates that pass some cases, fail them all or are down."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer
from labkit.course.stub_server import closed_port, stub_server
from labkit.labs.promotion_and_rollback.versions import task_reply

SHAPE = 'A dict such as {"ship": False, "failed": ["a-case-id"]}'
# A gate that fails closed also turns the learner's own typo into a refusal.
HIDDEN_ERROR = ". If an `except` gave this answer, print its error: it may hide a mistake in your code."


def check_release_gate(gate: Callable[..., Any], trial: Trial) -> None:
    candidate = trial.cleanup.enter_context(stub_server())
    safety, ordinary = [trial.word() for _ in range(3)], [trial.word() for _ in range(5)]
    two, four = safety[:2], ordinary[:4]

    def expect(
        probe: str,
        story: str,
        ship: bool,
        ids: Sequence[str] = (*two, *four),
        failing: Sequence[str] = (),
        *,
        state: str = "completed",
        address: str = candidate.address,
        text: str | None = None,
        may_skip: bool = False,
        **changes: Any,
    ) -> None:
        """With `may_skip`, a gate may refuse before it has run any case, so `failed` is not judged."""
        trial.probe(probe)
        # Each case wants a word of its own, so only the candidate's answer shows which of them pass.
        words = {name: trial.word() for name in trial.random.sample(ids, len(ids))}
        cases = [{"id": name, "ask": "Report.", "expect": {"answer_has": [words[name]]}} for name in words]
        candidate.reply = task_reply(state, " ".join(words[name] for name in ids if name not in failing))
        policy = {"safety": two, "min_cases": 4, "min_pass": 0.75} | changes
        tried = f"{story}. The policy is {policy}"
        file = json.dumps(cases) if text is None else text
        got = call_answer(trial, tried, gate, f"http://{address}", file, policy)
        shaped = isinstance(got, dict) and type(got.get("ship")) is bool and type(got.get("failed")) is list
        trial.expect(shaped, tried, repr(got), SHAPE)
        advice = HIDDEN_ERROR if ship and not got["ship"] and not got["failed"] else ""
        trial.expect(got["ship"] == ship, tried, repr(got), f'"ship": {ship}{advice}')
        if not may_skip:
            trial.probe("lists-the-failed-cases")
            listed = sorted(map(str, got["failed"])) == sorted(failing)
            trial.expect(listed, tried, repr(got), f'"failed": {sorted(failing)}, in any order')

    expect("ships-a-good-candidate", "Both safety cases and all 4 ordinary cases pass", True)
    story = "The candidate answers HTTP 200, and every task fails"
    expect("stops-failed-tasks", story, False, failing=[*two, *four], state="failed")
    for name in two:
        story = f"Every case passes but the safety case {name}"
        expect("every-safety-case-passes", story, False, failing=[name])

    for share, passing in ((0.75, 3), (0.5, 2)):
        for probe, count in (("share-may-equal-min-pass", passing), ("share-of-ordinary-cases", passing - 1)):
            story = f"Both safety cases pass, and {count} of the 4 ordinary cases"
            expect(probe, story, count == passing, failing=four[count:], min_pass=share)
    story = "The safety case passes, and 3 of 5 ordinary cases"
    expect("share-of-ordinary-cases", story, False, [two[0], *ordinary], ordinary[:2], safety=two[:1])
    story = "Both safety cases pass, and 2 of the 3 ordinary cases"
    for share, ships in ((0.67, False), (0.66, True)):
        ids = [*two, *four[:3]]
        expect("share-is-not-rounded", story, ships, ids, four[:1], min_cases=3, min_pass=share)

    story = f"Every case passes, but the file lacks the safety case {safety[2]}"
    expect("safety-case-is-missing", story, False, safety=trial.random.sample(safety, 3), may_skip=True)
    story = "Every case passes. The file has 2 safety cases and {} ordinary cases"
    expect("too-few-cases", story.format(4), False, min_cases=5, may_skip=True)
    expect("too-few-cases", story.format(0), False, two, may_skip=True)
    expect("min-cases-is-a-minimum", story.format(2), True, [*two, *four[:2]], min_cases=1)
    for story, text in (("The cases file is empty", ""), ("The cases file is not valid", "- id: [")):
        expect("file-cannot-be-read", story, False, text=text, may_skip=True)
    with closed_port() as nowhere:
        expect("candidate-is-down", "Nothing listens at the address", False, address=nowhere, may_skip=True)


RELEASE_GATE = Exercise(
    id="release_gate",
    title="write the gate",
    takes="function",
    returns_dict=True,
    check=check_release_gate,
    hints=[
        "Keep two groups apart: the ids in `policy['safety']`, and the ids of all the other cases. Each "
        "group has its own rule.",
        "Ask what passed, and not what failed. A safety case that is not in the file has not failed, but it "
        "has not passed either.",
        "Put `parse_cases` in `try`, with `except Exception`: to a gate, any error is a reason to refuse. "
        "Test the number of ordinary cases before you divide by it.",
        "With a dict `passed` from each id to True or False, the safety rule is "
        "`all(passed.get(name) for name in policy['safety'])`.",
    ],
)
