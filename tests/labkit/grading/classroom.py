"""A lab small enough to grade by the dozen, and ways to make a class of submissions to it."""

import csv
import io
import json
import zipfile

from labkit.grading import batch
from labkit.grading.intake.students import find_submissions
from labkit.grading.marking.cache import RunCache
from labkit.grading.rubric import Rubric
from labkit.notebook.saved import RECORD_MIME

NAME = "10.2_tiny.ipynb"
MODULE = """
from labkit import views
from labkit.course import Choice, Exercise, Lab, Option, Sentence

SHADES = [Option("red", "Red", "It only looks red."), Option("blue", "Blue")]
LAB = Lab(
    id="10.2", title="Tiny", minutes=1, stack={"services": ["web"]},
    questions=[
        Choice(id="shade", prompt="Which?", options=SHADES, observe=str, show=views.text, explanation="So."),
        Sentence(id="why", prompt="Why?", explanation="Because."),
    ],
    exercises=[
        Exercise(id="motto", title="a motto", takes="text", hints=[], points=2),
        Exercise(id="double", title="doubling", takes="function", hints=[], points=4),
    ],
)
"""
CHECKS = """
from labkit.course import AnswerRaised

PRIVATE = "only-the-judge-knows"


def motto(text, trial):
    assert text != "breaks the check", PRIVATE
    right = ["measure", *(f"I am {name}" for name in (trial.student, *trial.aliases))]
    doubt = "Whose is it?" if text.startswith("I am") else ""
    trial.expect(text in right, "Reading it", text, "The motto", doubt)


def double(function, trial):
    try:
        function(None)
        trial.expect(False, "double(None)", "A result", "An exception")
    except AnswerRaised:
        pass
    value = trial.random.randrange(1000, 10**9)
    trial.expect(function(value) == 2 * value, "A fresh number", "Another number", "Twice it")


CHECKS = {"motto": motto, "double": double}
"""
# The same lab, with checks that a student can try.
PUBLIC_MODULE = CHECKS + MODULE.replace("points=2", "points=2, check=motto").replace(
    "points=4", "points=4, check=double"
)
OPENING = ["answers = {}", 'import labkit\n\nlab = labkit.start("10.2", answers)\nstack = lab.stack']
QUESTION = ['lab.ask("shade")', 'seen = "blue"', 'lab.reveal("shade", seen)', 'lab.ask("why")']
STARTERS = [
    'motto = ""\nlab.check("motto", motto)',
    'def double(n):\n    return 0\nlab.check("double", double)',
]
MOTTO = 'motto = "measure"\nlab.check("motto", motto)'
DOUBLE = 'def double(n):\n    return n * 2\nlab.check("double", double)'
SOLUTION = {
    "predictions": {"shade": "blue"},
    "exercises": {"motto": 'motto = "measure"', "double": "def double(n):\n    return n + n"},
}


def notebook(*sources, locked=(), at="2027-01-01T10:00:00Z"):
    """The lab's opening and question, then `sources`. With `locked=None`, its outputs were cleared."""
    return bare_notebook(*OPENING, *QUESTION, *sources, locked=locked, at=at)


def bare_notebook(*sources, locked=None, at="2027-01-01T10:00:00Z"):
    code = {"cell_type": "code", "metadata": {}, "execution_count": None}
    cells = [code | {"id": f"c{n}", "source": source, "outputs": []} for n, source in enumerate(sources)]
    cells[0]["metadata"] = {"tags": ["parameters"]}
    if locked is not None:
        data = {RECORD_MIME: record(dict(locked), at)}
        cells[0]["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": data}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def record(locked, at="2027-01-01T10:00:00Z"):
    return {"lab": "10.2", "predictions": {k: {"answer": v, "locked_at": at} for k, v in locked.items()}}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def write_tiny_lab(folder, public=False):
    code = (
        {"10.2_tiny.py": PUBLIC_MODULE}
        if public
        else {"10.2_tiny.py": MODULE, "solutions/10.2_tiny.py": CHECKS}
    )
    return write(
        folder,
        {NAME: notebook(*STARTERS, locked=None), "solutions/10.2_tiny.yaml": json.dumps(SOLUTION), **code},
    )


def grade(path, labs, sandbox, out, /, jobs=2, run_cache=None, **rubric):
    submissions, run_cache = find_submissions([path], labs, out), run_cache or RunCache(out, fresh=False)
    return batch.grade(submissions, labs, Rubric.model_validate(rubric), sandbox, run_cache, jobs)


def rows_by_student(results):
    return {standing.student.id: standing.rows[0] for standing in results.standings}


def passed(row):
    return {mark.id for mark in row.exercises if mark.passed}


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))
