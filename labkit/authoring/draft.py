"""A lab under test: its files, and a way to judge a piece of source as the answer to an exercise."""

from collections import Counter
from types import SimpleNamespace
from typing import Any

from labkit.authoring.key import read_key
from labkit.authoring.problems import described
from labkit.authoring.time_limit import time_limit
from labkit.course.catalog import Entry
from labkit.course.editions import check_call, learner_edition, solution
from labkit.course.exercises import Exercise, Verdict, judge
from labkit.errors import LabError
from labkit.grading.labs import load_lab, serialise_lab
from labkit.notebook.saved import read_notebook


class CellRaised(LabError):
    """The source of an answer raised before any check saw it."""


class Draft:
    """Files that cannot be read raise here, before any rule runs."""

    def __init__(self, entry: Entry, *, thorough: bool = False, timeout_s: float | None = None) -> None:
        self.entry, self.thorough, self.timeout_s = entry, thorough, timeout_s
        self.lab = entry.lab  # As it is handed out.
        self.exercises = load_lab(serialise_lab(entry, private=True)).exercises  # As they are graded.
        read_notebook(entry.notebook)  # It names what is wrong with a damaged file.
        self.notebook = learner_edition(entry)
        self.code: list[str] = [
            cell.source.strip()
            for cell in self.notebook.cells
            if cell.cell_type == "code" and cell.source.strip()
        ]
        self.key, self.solution = read_key(entry), solution(entry)
        self.seeds = range(20 if thorough else 2)
        self.counts: Counter[str] = Counter()

    def checks_of(self, exercise: Exercise) -> dict[str, Exercise]:
        """The exercise with the grader's check and, if students have another, with that one too."""
        if self.entry.own_module is None or not self.entry.private_checks.exists():
            return {"check": exercise}
        public = load_lab(serialise_lab(self.entry, private=False)).exercise(exercise.id)
        if public.check in (None, exercise.check):
            return {"check": exercise}
        return {"private check": exercise, "public check": public}

    def verdict(self, exercise: Exercise, source: str, seed: int = 0) -> Verdict:
        with time_limit(self.timeout_s):
            return verdict_on(exercise, source, seed)


def answer_in(exercise: Exercise, source: str) -> Any:
    handed_in: dict[str, Any] = {}
    lab = SimpleNamespace(check=handed_in.__setitem__, serve=lambda *arguments, port=0: None)
    try:
        exec(f"{source}\n{check_call(exercise.id)}", {"lab": lab})
    except (Exception, SystemExit) as error:
        raise CellRaised(
            f"Run on its own, it raises {described(error)}. "
            f"It must be plain Python that defines `{exercise.id}`, and imports what it uses."
        ) from None
    return handed_in[exercise.id]


def verdict_on(exercise: Exercise, source: str, seed: int = 0) -> Verdict:
    return verdict_on_answer(exercise, answer_in(exercise, source), seed)


def verdict_on_answer(exercise: Exercise, answer: Any, seed: int = 0) -> Verdict:
    """It is a pass or a failed step. Anything else raises."""
    try:
        verdict = judge(exercise, answer, seed=seed)
    except (Exception, SystemExit) as error:
        raise LabError(
            f"The check itself raised {described(error)}. A student with this answer would get no verdict. "
            "Let `trial.expect` fail such an answer first."
        ) from None
    if verdict.fault:
        raise LabError(f"The check gave no verdict: {verdict.fault}")
    if not verdict.steps:
        raise LabError("The check never called `trial.expect`, so this answer neither passes nor fails.")
    return verdict
