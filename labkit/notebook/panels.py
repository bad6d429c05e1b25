"""What questions, reveals, checks and progress look like. Nothing here has any state."""

from collections.abc import Mapping, Sequence
from typing import Any

from labkit import views
from labkit.course.exercises import Exercise, Verdict
from labkit.course.lab import Lab
from labkit.course.outcomes import passed_heading, share_of_points
from labkit.course.questions import Choice, Number, Order, Question, Sentence, WithOptions
from labkit.views import View
from labkit.views.base import counted
from stack.launcher import Stack

CLOSED_REVEAL = views.card("Closed", views.text("Lock your prediction above, and this opens."), "waiting")


def stack_panel(stack: Stack) -> View:
    body = views.folded(
        "Addresses", views.table({"name": f"urls.{k}", "origin": url} for k, url in stack.urls.items())
    )
    if stack.busy_port and "gateway" in stack.services:
        moved = f"Port {stack.busy_port} is in use, perhaps by another lab, so this stack took free ports."
        body = views.text(f"{moved} Write configs with the course's ports as usual: they are mapped.") + body
    if "gateway" in stack.services:
        body = (
            views.text(f"Gateway: {stack.gateway_name}. {stack.binary.warning if stack.binary else ''}")
            + body
        )
    return views.card(f"✓ Running: {', '.join(stack.services)}", body, "good")


def dead_service(cause: str) -> View:
    remedy = views.prose("`lab.stack.reset()` starts it again.")
    return views.card("⚠ A service died", views.code(cause) + remedy, "bad")


def open_question(question: Question) -> View:
    """For an editor that does not show the form."""
    options = question.options if isinstance(question, WithOptions) else []
    listed = "\n".join(f"- `{option.key}`: {option.label}" for option in options)
    value, meaning = _answer_form(question)
    how = f'To lock it without the form, run `lab.lock("{question.id}", {value})` with {meaning}.'
    return views.card("Predict", views.prose("\n\n".join(filter(None, [question.prompt, listed, how]))))


def _answer_form(question: Question) -> tuple[str, str]:
    if isinstance(question, Choice):
        return '"KEY"', "the key of your option"
    if isinstance(question, Order):
        return '["KEY", "KEY", ...]', "every key, in your order"
    if isinstance(question, WithOptions):
        return '["KEY", ...]', "the key of each option that applies, or `[]` for none"
    if isinstance(question, Number):
        return "NUMBER", f"your number of {question.unit}" if question.unit else "your number"
    return '"TEXT"', "your answer"


def locked_question(question: Question, answer: Any) -> View:
    body = views.prose(question.prompt) + views.facts({"You said": question.describe(answer)})
    return views.card("Prediction locked", body)


def open_reveal(question: Question, answer: Any, truth: Any, evidence: View, as_written: bool) -> View:
    if isinstance(question, Sentence):
        return views.card("One way to put it", evidence + views.prose(question.explanation))
    right = question.matches(answer, truth)
    parts = [
        views.facts({"You said": question.describe(answer), "Observed": question.describe(truth)}),
        views.heading("The evidence"),
        evidence,
    ]
    # The notes and the explanation were written for one request, and the learner may have changed it.
    explanation = views.prose(question.explanation)
    if not as_written:
        why = views.folded("The explanation, which is for the request as the lab wrote it", explanation)
        return views.card("A different outcome", views.stacked([*parts, why]))
    if notes := question.misconceptions(answer, truth):
        parts += [views.heading("Where you differed"), views.prose(_listed(notes))]
    parts += [views.heading("Why"), explanation]
    title = "✓ As you predicted" if right else "✗ Not what you predicted"
    return views.card(title, views.stacked(parts), "good" if right else "bad")


def _listed(notes: list[str]) -> str:
    return notes[0] if len(notes) == 1 else "\n".join(f"- {note}" for note in notes)


def handed_in(exercise: Exercise) -> View:
    note = views.text("Your instructor marks this one. Save the notebook before you submit it.")
    return views.card(f"Handed in: {exercise.title}", note)


def verdict_panel(exercise: Exercise, verdict: Verdict, best_check: float) -> View:
    """`best_check` is the most that any check of this exercise has earned. A pass is 1."""
    if verdict.fault:
        remedy = views.text("This says nothing about your answer. Run the cell again.")
        return views.card(f"⚠ Not checked: {exercise.title}", views.code(verdict.fault) + remedy, "waiting")
    held = [{"tried": step.tried, "✓ got": step.got} for step in verdict.steps if step.ok]
    parts = [views.folded(f"{counted(len(held), 'probe')} went as wanted", views.table(held))] if held else []
    if verdict.passed:
        return views.card(passed_heading(exercise), views.stacked(parts), "good")
    failures = [
        views.facts({"Tried": step.tried, "Got": step.got, "Wanted": step.wanted}, ("Tried", "Wanted"))
        for step in verdict.steps
        if not step.ok
    ]
    earns = f"This answer earns {share_of_points(verdict.share)}." if verdict.share else ""
    if earns or verdict.note:
        failures.insert(0, views.text(f"{earns} {verdict.note}".strip()))
    if best_check == 1:
        failures.append(views.text("Another answer of yours passed, so the exercise keeps its points."))
    elif best_check > verdict.share:
        kept = share_of_points(best_check)
        failures.append(views.text(f"Another answer of yours did better, so the exercise keeps {kept}."))
    hints = View(_hints(exercise.hints).html, f'For a hint: lab.hint("{exercise.id}")')
    return views.card(f"✗ Not yet: {exercise.title}", views.stacked([*failures, *parts, hints]), "bad")


def hint_panel(hints: Sequence[str], number: int) -> View:
    return views.card(f"Hint {number} of {len(hints)}", views.prose(hints[number - 1]))


def _hints(hints: Sequence[str]) -> View:
    nested = views.stacked([])
    for number, hint in reversed(list(enumerate(hints, 1))):
        nested = views.folded(f"Hint {number} of {len(hints)}", views.prose(hint) + nested)
    return nested


def progress_panel(
    lab: Lab, answers: Mapping[str, Any], truths: Mapping[str, Any], earned: Mapping[str, float]
) -> View:
    def status(question: Question) -> str:
        if question.id not in answers:
            return "○ not locked"
        if question.id not in truths or isinstance(question, Sentence):
            return "● locked"
        right = question.matches(answers[question.id], truths[question.id])
        return "✓ locked, and correct" if right else "✗ locked, and you learned something"

    rows = [
        {"kind": "prediction", "name": question.id, "status": status(question)} for question in lab.questions
    ]
    for exercise in lab.exercises:
        share = earned.get(exercise.id, 0)
        mark = "✓ passed" if share == 1 else f"◐ earns {share_of_points(share)}" if share else "○ not yet"
        rows.append({"kind": "exercise", "name": exercise.id, "status": mark})
    locked = sum(question.id in answers for question in lab.questions)
    solved = sum(earned.get(exercise.id) == 1 for exercise in lab.exercises)
    title = (
        f"Lab {lab.id}: {locked} of {len(lab.questions)} predictions locked, "
        f"{solved} of {len(lab.exercises)} exercises passed"
    )
    return views.card(title, views.table(rows), "good" if locked + solved == len(rows) else "plain")
