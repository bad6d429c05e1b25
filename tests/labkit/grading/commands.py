"""Runs labkit's commands in this process, and reads what they wrote."""

import shlex
from pathlib import Path

from typer.testing import CliRunner

from labkit.cli import app
from tests.labkit.grading.classroom import table


def run(command):
    return CliRunner().invoke(app, shlex.split(command.removeprefix("labkit ")), catch_exceptions=False)


def scores(out="marks"):
    return {(row["student"], row["lab"]): row["score"] for row in table(Path(out, "grades.csv"))}


def canvas(out="marks"):
    """The last column by name, with the row `Points Possible`."""
    return {row["Student"]: list(row.values())[-1] for row in table(Path(out, "canvas.csv"))}


def moodle(out="marks"):
    return {int(row["Identifier"].split()[1]): row["Grade"] for row in table(Path(out, "moodle.csv"))}


def worksheet(names):
    rows = "".join(f"Participant {number},{name},,100.00,\n" for number, name in names.items())
    return f"Identifier,Full name,Grade,Maximum grade,Feedback comments\n{rows}"


def pages(out="marks"):
    return {path.stem: path.read_text("utf-8") for path in Path(out).glob("feedback/*.html")}
