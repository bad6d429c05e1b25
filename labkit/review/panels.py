"""What the review page looks like. Nothing here has any state."""

from typing import Any

from labkit import views
from labkit.review.agenda import Agenda, Turn
from labkit.views import View
from labkit.views.base import counted


def status(agenda: Agenda) -> View:
    if agenda.turns:
        head = views.prose(
            f"**{counted(len(agenda.turns), 'question')} to go**, and {agenda.retired} put right."
        )
    elif agenda.retired:
        done = f"You have put right {counted(agenda.retired, 'prediction')}. New ones come here as you go on."
        head = views.card("✓ All done", views.text(done), "good")
    elif agenda.reveals_opened and not (agenda.without_variants or agenda.problems):
        right = f"You have opened {counted(agenda.reveals_opened, 'reveal')}, and none proved you wrong."
        head = views.card("✓ Nothing to review", views.text(right), "good")
    else:
        how = "When a lab's reveal shows that your prediction was wrong, that question comes here."
        head = views.card("Nothing to ask yet", views.text(how))
    notes = [views.text(f"⚠ A lab is left out. {problem}") for problem in agenda.problems]
    if agenda.without_variants:
        names = ", ".join(f"{one.question_id} in lab {one.entry.id}" for one in agenda.without_variants)
        notes.append(views.text(f"These have no other values to ask, so read their reveals again: {names}."))
    return views.stacked([head, *notes])


def origin(turn: Turn) -> View:
    lab = turn.mistake.entry.lab
    return views.heading(f"From lab {lab.id}, {lab.title}")


def request(turn: Turn) -> View:
    return views.folded("The request, which uses the lab's own helpers", views.code(turn.variant.request))


def result(turn: Turn, answer: Any, truth: Any, evidence: View) -> View:
    question = turn.variant.question
    parts = [
        views.prose(question.prompt),
        views.facts({"You said": question.describe(answer), "Observed": question.describe(truth)}),
    ]
    # Another gateway, or another version of one, may not do what the explanation describes.
    if question.matches(turn.variant.written_for, truth):
        parts += [views.heading("Why"), views.prose(question.explanation)]
    else:
        parts += [views.text("The explanation was written for another outcome, so go by the evidence.")]
    parts += [views.heading("The evidence"), evidence]
    if question.matches(answer, truth):
        return views.card("✓ As you predicted. This one is put right", views.stacked(parts), "good")
    return views.card("✗ Not what you predicted. It will come back", views.stacked(parts), "bad")
