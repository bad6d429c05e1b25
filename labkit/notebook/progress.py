"""The outputs that show a learner's progress. The kernel and JupyterLab both draw them from the ledger."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labkit.course.lab import Lab
from labkit.notebook import panels
from labkit.notebook.ledger import UNKNOWN_CELL, Ledger, Record
from labkit.notebook.passes import Passes
from labkit.notebook.saved import SUMMARY, Role, bundle


def summary(lab: Lab, record: Record, earned: Mapping[str, float]) -> dict[str, Any]:
    answers = {name: prediction.answer for name, prediction in record.predictions.items()}
    panel = panels.progress_panel(lab, answers, record.observed, earned)
    passed = [name for name, share in earned.items() if share == 1]
    shares = {name: {UNKNOWN_CELL: share} for name, share in earned.items() if share < 1}
    shown = Record(lab=lab.id, predictions=record.predictions, passed=sorted(passed), shares=shares)
    return bundle(panel, shown, SUMMARY)


def locked_question(lab: Lab, record: Record, name: str) -> dict[str, Any]:
    panel = panels.locked_question(lab.question(name), record.predictions[name].answer)
    return bundle(panel, Record(lab=lab.id, predictions=record.predictions), Role(shows=f"question:{name}"))


def current_outputs(lab: Lab, notebook: Path) -> dict[str, dict[str, Any]]:
    """The summary and each locked question as they are now, by what they show. It needs no kernel."""
    ledger = Ledger(notebook.parent, lab.id)
    if not ledger.path.exists():  # The notebook was moved here alone, and its outputs are the only record.
        return {}
    record, passes = ledger.read(), Passes(ledger, notebook, saving=False)
    passes.forget_removed_cells()
    locked = [question.id for question in lab.questions if question.id in record.predictions]
    questions = {f"question:{name}": locked_question(lab, record, name) for name in locked}
    return questions | {SUMMARY.shows: summary(lab, record, passes.earned)}
