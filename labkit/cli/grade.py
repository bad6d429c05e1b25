"""Commands for marking work."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from labkit.grading.reports.moodle import Worksheet
    from labkit.grading.results import Results

app = typer.Typer()
Out = Annotated[Path, typer.Option(metavar="DIR", help="Write the marks and reports here.")]
Least = Annotated[
    float | None,
    typer.Option("--min", min=0, max=100, metavar="PERCENT", help="Exit 1 if anyone is below this."),
]
Moodle = Annotated[Path | None, typer.Option(metavar="FILE", help="Moodle's grading worksheet, to fill in.")]
RubricFile = Annotated[
    Path | None, typer.Option("--rubric", metavar="FILE", help="Labs, weights and limits.")
]
OwnLabs = Annotated[Path | None, typer.Option("--labs", metavar="DIR", help="A folder of your own labs.")]


@app.command()
def grade(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Notebooks, folders or zips.")],
    out: Out,
    rubric_file: RubricFile = None,
    own_labs: OwnLabs = None,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV of `student` and `id`.")] = None,
    moodle: Moodle = None,
    least: Least = None,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Notebooks at once.")] = os.cpu_count() or 1,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Grade one part of the class.")] = "1/1",
    fresh: Annotated[bool, typer.Option("--fresh", help="Also rerun what has not changed.")] = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run submissions with all your files and rights.")
    ] = False,
) -> None:
    """Mark a notebook, a workspace, a folder per student, or a zip from Canvas or Moodle."""
    from labkit.grading.labs import gradable_labs
    from labkit.grading.reports.moodle import Worksheet
    from labkit.grading.rubric import Rubric, read_rubric
    from labkit.grading.sandbox.bubblewrap import Bubblewrap, NoSandbox
    from labkit.grading.sandbox.spawned import Spawned
    from labkit.grading.shards import parse_shard

    labs, part = gradable_labs(own_labs), parse_shard(shard)
    rubric = read_rubric(rubric_file, labs) if rubric_file else Rubric()
    worksheet = Worksheet(moodle) if moodle else None
    sandbox: Bubblewrap | Spawned = Spawned(rubric.limits)
    refusal = None
    try:  # First, so that the warm parent's imports overlap with ours.
        if not no_sandbox:
            sandbox = Bubblewrap(rubric.limits, [*paths, out, *filter(None, [own_labs, roster, moodle])])
    except NoSandbox as error:
        refusal = error

    with closing(sandbox):
        from labkit.grading import batch
        from labkit.grading.intake.roster import with_roster
        from labkit.grading.intake.students import find_submissions
        from labkit.grading.marking.examination import Findings
        from labkit.grading.marking.memory import Memory
        from labkit.grading.results import RUNS_FOLDER

        submissions = find_submissions(paths, labs, out)
        if roster:
            submissions, unlisted = with_roster(submissions, roster)
            _warn(unlisted, f"not in {roster}")
        if refusal and not all(submission.yours for submission in submissions if submission.files):
            raise refusal
        memory = Memory(out / RUNS_FOLDER, fresh=fresh)
        with _progress_bar() as advance:
            results = batch.grade(submissions, labs, rubric, sandbox, memory, jobs, part, advance)
    how = "in the sandbox" if sandbox.confined else "without a sandbox"
    ran, recalled = (list(runs.values()).count(Findings) for runs in (memory.ran, memory.recalled))
    typer.echo(f"Notebooks run {how}: {ran}. Unchanged since the last run: {recalled}.")
    _publish(results, out, worksheet, least)


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The --out folder of each shard.")],
    out: Out,
    moodle: Moodle = None,
    least: Least = None,
) -> None:
    """Join the results of `grade --shard`."""
    from labkit.grading.reports.moodle import Worksheet
    from labkit.grading.shards import merged

    _publish(merged(shards), out, Worksheet(moodle) if moodle else None, least)


@app.command()
def gradescope(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path("autograder.zip"),
    rubric_file: RubricFile = None,
    own_labs: OwnLabs = None,
) -> None:
    """Build an autograder zip for Gradescope."""
    from labkit.errors import LabError
    from labkit.grading.gradescope.bundle import autograder_zip
    from labkit.grading.labs import gradable_labs
    from labkit.grading.rubric import read_rubric

    if out.suffix.lower() != ".zip":
        raise LabError(f"{out} must end in .zip.")
    labs = gradable_labs(own_labs)
    if rubric_file:
        read_rubric(rubric_file, labs)
    out.write_bytes(autograder_zip(labs, rubric_file))
    typer.echo(f"Wrote {out}. It holds the solutions, so give it only to Gradescope.")


@app.command()
def workflow(
    repository: Annotated[Path, typer.Argument(metavar="DIR", help="A private repository of submissions.")],
    shards: Annotated[int, typer.Option(min=2, max=256, metavar="N", help="How many runners.")] = 4,
) -> None:
    """Write a GitHub Actions workflow that grades a class on several runners."""
    from labkit.grading.workflows import write_workflow

    typer.echo(write_workflow(repository, "class", shards))


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console, before = Console(stderr=True), signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            yield partial(bar.advance, bar.add_task("Grading", total=1))
    except KeyboardInterrupt:
        typer.echo("Interrupted. The same command carries on from here.", err=True)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def _publish(results: "Results", out: Path, worksheet: "Worksheet | None", least: float | None) -> None:
    from labkit.grading.reports.folder import write_reports
    from labkit.grading.reports.terminal import summary

    write_reports(results, out, worksheet)
    for line in summary(results):
        typer.echo(line)
    _warn(worksheet.lacks(results) if worksheet else [], "not in the Moodle worksheet")
    if not worksheet and (out / "moodle.csv").exists():
        typer.echo(f"warning: {out / 'moodle.csv'} is from an earlier run. Give --moodle again.", err=True)
    typer.echo(f"Wrote {out / 'grades.csv'}. Open {out / 'report.html'} for the report and the feedback.")
    if least is None:
        return
    # Someone with no score has not been shown to reach it.
    if short := [one for one in results.standings if one.percent is None or one.percent < least]:
        typer.echo(f"Below {least:g}%: {', '.join(one.student.id for one in short)}", err=True)
        raise typer.Exit(1)


def _warn(students: list[str], what: str) -> None:
    if students:
        typer.echo(f"warning: {what}: {', '.join(students)}", err=True)
