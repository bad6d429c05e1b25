"""The learner edition of a lab is its notebook. The solved edition is that plus its solution file."""

from dataclasses import dataclass
from pprint import pformat
from typing import Any

import nbformat
from nbformat import NotebookNode

from labkit.course.answers import parse_answers
from labkit.course.catalog import Entry
from labkit.course.outcomes import exercise_outcome, prediction_outcome
from labkit.errors import LabError
from stack.support.yamlfile import read_yaml


@dataclass(frozen=True)
class Solution:
    predictions: dict[str, Any]
    exercises: dict[str, str]  # Python source that defines each answer.


def solution(entry: Entry) -> Solution:
    content = read_yaml(entry.solution)
    if not isinstance(content, dict):
        raise LabError(f"{entry.solution} must have the keys `predictions` and `exercises`.")
    lab, exercises = entry.lab, content.get("exercises") or {}
    predictions = parse_answers(lab, content.get("predictions"))
    lacking = [
        question.id for question in lab.questions if question.points and question.id not in predictions
    ]
    lacking += [exercise.id for exercise in lab.exercises if exercise.id not in exercises]
    if lacking:
        raise LabError(f"{entry.solution.name} has no answer to {', '.join(lacking)}.")
    return Solution(predictions, exercises)


def check_call(exercise_id: str) -> str:
    return f'lab.check("{exercise_id}", {exercise_id})'


def learner_edition(entry: Entry) -> NotebookNode:
    """It has no outputs, because the author's outputs would show what they predicted and observed."""
    notebook = nbformat.read(entry.notebook, as_version=4)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def solved_edition(entry: Entry) -> NotebookNode:
    """After each reveal and check comes a stored outcome, which nbval compares with the live one."""
    notebook, solved, lab = learner_edition(entry), solution(entry), entry.lab
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type != "code":
            continue
        tags = cell.metadata.setdefault("tags", [])
        tags.append("nbval-ignore-output")  # Ports and ids differ on every run.
        if "parameters" in tags:
            cell.source = f"answers = {pformat(solved.predictions, width=96, sort_dicts=False)}"
        for exercise in lab.exercises:
            if check_call(exercise.id) in cell.source:
                cell.source = f"{solved.exercises[exercise.id].rstrip()}\n\n\n{check_call(exercise.id)}"
                if exercise.check:
                    cells.append(_outcome_cell(exercise.id, exercise_outcome(passed=True)))
        for question in lab.questions:
            if f'lab.reveal("{question.id}"' in cell.source and question.points:
                answer = solved.predictions[question.id]
                cells.append(_outcome_cell(question.id, prediction_outcome(question, answer, answer)))
    notebook.cells = cells
    return notebook


def _outcome_cell(name: str, expected: str) -> NotebookNode:
    return nbformat.v4.new_code_cell(
        f'print(lab.outcome("{name}"))',
        id=f"outcome-{name}",
        execution_count=1,
        metadata={"tags": ["nbval-check-output"]},
        outputs=[nbformat.v4.new_output("stream", text=f"{expected}\n")],
    )
