"""Commands for handing work in and marking it."""

import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def grade(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    jobs: Annotated[int, typer.Option(min=1, metavar="N")] = os.cpu_count() or 1,
    least: Annotated[float | None, typer.Option("--min", min=0, max=100, metavar="PERCENT")] = None,
    no_sandbox: Annotated[bool, typer.Option("--no-sandbox")] = False,
) -> None:
    """Mark a notebook, a workspace, a folder for each student, or a zip from Canvas or Moodle."""
    from labkit.course.catalog import entries
    from labkit.grading import batch
    from labkit.grading.intake.students import find_submissions
    from labkit.grading.marking.memory import Memory
    from labkit.grading.reports.spreadsheets import grades_csv
    from labkit.grading.results import number
    from labkit.grading.rubric import Rubric
    from labkit.grading.sandbox.spawned import Spawned

    labs, rubric = entries(), Rubric()
    submissions = find_submissions(paths, labs, out)
    own_work = submissions[0].student.roster_id is None
    sandbox = (
        Spawned(rubric.limits)
        if no_sandbox
        else batch.open_sandbox(rubric.limits, [*paths, out], own_work=own_work)
    )
    with closing(sandbox):
        results = batch.grade(
            submissions, labs, rubric, sandbox, Memory(out / ".cache", fresh=False), jobs, lambda _: None
        )
    (out / "grades.csv").write_bytes(grades_csv(results))
    for standing in results.standings:
        typer.echo(f"{standing.student.id}: {number(standing.score)} of {number(standing.max_score)}")
    if least is not None and any((standing.percent or 0) < least for standing in results.standings):
        raise typer.Exit(1)
