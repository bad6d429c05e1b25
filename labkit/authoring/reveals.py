"""Rules for a reveal: it needs no other section, and says what its captured evidence shows."""

from collections.abc import Mapping
from typing import Any

from labkit.authoring.draft import Draft
from labkit.authoring.key import Change, edited
from labkit.authoring.problems import Advice, Problems, block, described
from labkit.authoring.shape import evidence_of
from labkit.authoring.shell import Run, opened, scratch_handout
from labkit.course.editions import solved_edition
from labkit.course.questions import Question
from labkit.errors import LabError
from labkit.review.sections import opening_and_predictions

_MATCHED = "Predicted and observed"


def predictions_hold(draft: Draft) -> Problems:
    """In reverse order, twice, and once the stack is gone."""
    opening, sections = opening_and_predictions(solved_edition(draft.entry))
    captured = []
    with scratch_handout(draft.entry) as folder, opened(opening, folder, draft.timeout_s) as run:
        for question in reversed(draft.lab.questions):
            cells, note = sections[question.id], f"_outcomes.append(lab.outcome({question.id!r}))"
            try:
                variables = dict(run(["_outcomes = []", *cells, note, *cells, note]))
                if wrong := [one for one in variables["_outcomes"] if not one.startswith(_MATCHED)]:
                    raise LabError(wrong[0])
                captured.append((question, variables, _read(question, cells[-1], variables)))
            except LabError as error:
                yield (
                    f"{question.id} does not hold when its section runs alone, twice:{block(error)}"
                    "Begin its request cell with `stack.reset()`, and use no variable of another section."
                )
    for question, variables, observed in captured:
        try:
            later = _read(question, sections[question.id][-1], variables)
        except LabError as error:
            later = str(error)
        if later != observed:
            yield (
                f"Once the stack is gone, {question.id} observes something else:{block(later)}"
                "Capture the evidence in the request cell. A reveal must not read the live stack."
            )


def reveals_follow_changed_requests(draft: Draft) -> Problems:
    opening, sections = opening_and_predictions(solved_edition(draft.entry))
    with scratch_handout(draft.entry) as folder, opened(opening, folder, draft.timeout_s) as run:
        for question in draft.lab.questions:
            cells, changes = sections[question.id], draft.key.changed.get(question.id, [])
            if evidence_of(cells[-1]) and not changes:
                yield Advice(f"List a changed request for {question.id} under `changed`: students try them.")
            for number, change in enumerate(changes, 1):
                try:
                    problem = _problem_with(change, question, cells, run)
                except LabError as error:
                    problem = str(error)
                if problem:
                    yield f"Changed request {number} of {question.id}: {problem}"


def _problem_with(change: Change, question: Question, cells: list[str], run: Run) -> str:
    cells = edited(cells, change.edit)
    variables = run(cells)
    if change.observed not in (observed := _read(question, cells[-1], variables)):
        return (
            f"The outcome lacks {change.observed!r}:{block(observed)}"
            "Correct `observed`, or make the question's `observe` report what its evidence shows."
        )
    if variables["lab"].outcome(question.id).startswith(_MATCHED):
        return "It has the same outcome as the original. List an edit that changes the outcome."
    return ""


def _read(question: Question, reveal: str, variables: Mapping[str, Any]) -> str:
    """Not through `lab.reveal`, which would show evidence that it cannot read as it is, and go on."""
    try:
        evidence = [variables[name] for name in evidence_of(reveal) or []]
        question.show(*evidence).bundle()
        return question.describe(question.truth(*evidence))
    except Exception as error:
        raise LabError(f"Its `show` or `observe` cannot read the evidence: {described(error)}") from None
