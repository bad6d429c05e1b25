"""Finds the predictions that a learner saw were wrong.

Only an open reveal records what it observed. So a closed one is never spoiled, and no answer key is read.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from labkit.course.catalog import Entry
from labkit.course.evidence import is_as_written
from labkit.errors import LabError
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger


@dataclass(frozen=True)
class Mistake:
    entry: Entry
    question_id: str
    locked_at: datetime
    locked_in_lab: frozenset[str] = field(compare=False)  # Every question of its lab that is locked.

    @property
    def key(self) -> str:
        return f"{self.entry.id}/{self.question_id}"


def mistakes_in(workspace: Path, entry: Entry) -> tuple[list[Mistake], int]:
    """The lab's wrong predictions, and how many of its reveals have been opened."""
    record = Ledger(workspace, entry.id).read()
    predictions, observations = record.predictions, list(record.observed.items())
    # A notebook that was moved here alone, or saved by the first release, has these only in its outputs.
    with suppress(LabError):
        notebook = saved.read_notebook(workspace / entry.notebook.name)
        predictions = saved.predictions_in(notebook, entry.id) | predictions
        shown = [one for one in saved.records_in(notebook) if one.lab == entry.id]
        observations += [item for one in shown for item in one.observed.items()]
    if not observations:
        return [], 0
    lab, found, opened = entry.lab, [], 0
    for question in lab.questions:
        truths = [truth for name, truth in observations if name == question.id]
        # The outcome of a request that the learner changed says nothing about the prediction.
        truths = [truth for truth in truths if is_as_written(lab, question, truth)]
        if question.points and truths and (prediction := predictions.get(question.id)):
            opened += 1
            if not question.matches(prediction.answer, truths[0]):
                found.append(Mistake(entry, question.id, prediction.locked_at, frozenset(predictions)))
    return found, opened
