"""Predictions given as a papermill parameter or a file, for runs in which nobody clicks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labkit.course.catalog import entries
from labkit.course.lab import Lab
from labkit.errors import LabError, unknown
from stack.support.yamlfile import read_yaml


def read_answers(path: Path) -> Any:
    """papermill's own form, with the answers under `answers:`, or the answers alone."""
    content = read_yaml(path)
    return content["answers"] if isinstance(content, dict) and list(content) == ["answers"] else content


def parse_answers(lab: Lab, answers: Any) -> dict[str, Any]:
    """This lab's answers. One file may serve many labs, so only an id that no lab has is a mistake."""
    if not isinstance(answers, Mapping | None):
        raise LabError(f"Answers must be pairs of `question_id: answer`, not a {type(answers).__name__}.")
    ours = {question.id: question for question in lab.questions}
    parsed, problems = {}, []
    for written, raw in (answers or {}).items():
        name = str(written).strip().lower()
        try:
            if name in parsed:
                raise LabError(f"{name!r} is answered twice. Keep one answer.")
            if name in ours and raw is not None:
                parsed[name] = ours[name].parse(raw)
            elif name not in ours and name not in _every_question():
                raise unknown("question", written, ours)
        except LabError as error:
            problems.append(str(error))
    if problems:
        raise LabError("\n".join(problems))
    return parsed


def _every_question() -> set[str]:
    return {question.id for entry in entries().values() for question in entry.lab.questions}
