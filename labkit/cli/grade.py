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
    from labkit.grading.results import Results
    from labkit.grading.update import Update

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
    from labkit.grading.reports.moodle import read_worksheet
    from labkit.grading.rubric import Rubric, read_rubric
    from labkit.grading.sandbox.bubblewrap import Bubblewrap, NoSandbox
    from labkit.grading.sandbox.spawned import Spawned
    from labkit.grading.shards import parse_shard

    labs, part = gradable_labs(own_labs), parse_shard(shard)
    rubric = read_rubric(rubric_file, labs) if rubric_file else Rubric()
    worksheet, earlier = read_worksheet(moodle) if moodle else None, _earlier_marks(out)
    sandbox: Bubblewrap | Spawned = Spawned(rubric.limits)
    refusal = None
    try:  # First, so that the warm parent's imports overlap with ours.
        if not no_sandbox:
            sandbox = Bubblewrap(rubric.limits, [*paths, out, *filter(None, [own_labs, roster, moodle])])
    except NoSandbox as error:
        refusal = error

    with closing(sandbox):
        from labkit.grading import batch
        from labkit.grading.intake.returning import recognised
        from labkit.grading.intake.roster import with_roster
        from labkit.grading.intake.students import find_submissions
        from labkit.grading.marking.findings import Findings
        from labkit.grading.marking.memory import Memory
        from labkit.grading.results import RUNS_FOLDER

        # Every shard must see the same class, whatever its own folder holds.
        known = earlier.students if earlier and part == (1, 1) else []
        submissions = recognised(find_submissions(paths, labs, out), paths, known, labs)
        if roster:
            submissions, unlisted = with_roster(submissions, roster)
            if unlisted:
                _warn(f"not in {roster}: {', '.join(unlisted)}")
        if refusal and not all(submission.yours for submission in submissions if submission.files):
            raise refusal
        memory = Memory(out / RUNS_FOLDER, fresh=fresh)
        with _progress_bar() as advance:
            results = batch.grade(submissions, labs, rubric, sandbox, memory, jobs, part, advance)
    how = "in the sandbox" if sandbox.confined else "without a sandbox"
    ran, recalled = (list(runs.values()).count(Findings) for runs in (memory.ran, memory.recalled))
    typer.echo(f"Notebooks run {how}: {ran}. Unchanged since the last run: {recalled}.")
    _publish(results.replaced(worksheet=worksheet), earlier, out, least)


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The --out folder of each shard.")],
    out: Out,
    moodle: Moodle = None,
    least: Least = None,
) -> None:
    """Join the results of `grade --shard`."""
    from labkit.grading.reports.moodle import read_worksheet
    from labkit.grading.shards import merged

    results = merged(shards)
    if moodle:
        results = results.replaced(worksheet=read_worksheet(moodle))
    _publish(results, _earlier_marks(out), out, least)


@app.command()
def gradescope(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path("autograder.zip"),
    rubric_file: RubricFile = None,
    own_labs: OwnLabs = None,
) -> None:
    """Build an autograder zip for Gradescope."""
    from labkit.errors import LabError
    from labkit.files import write_output
    from labkit.grading.gradescope.bundle import autograder_zip
    from labkit.grading.labs import gradable_labs
    from labkit.grading.rubric import read_rubric

    if out.suffix.lower() != ".zip":
        raise LabError(f"{out} must end in .zip.")
    labs = gradable_labs(own_labs)
    if rubric_file:
        read_rubric(rubric_file, labs)
    _say(write_output(out, autograder_zip(labs, rubric_file)))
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


def _earlier_marks(out: Path) -> "Results | None":
    from labkit.grading.marks_file import DamagedMarks, read_marks

    try:
        return read_marks(out)
    except FileNotFoundError:
        return None
    except DamagedMarks as error:
        _warn(f"{error} Only the students of this run will be in the reports.")
        return None


def _publish(new: "Results", earlier: "Results | None", out: Path, least: float | None) -> None:
    from labkit.grading.reports import notices
    from labkit.grading.reports.folder import keep_marks, write_reports
    from labkit.grading.reports.terminal import summary
    from labkit.grading.update import updated

    update = updated(earlier, new, out)
    results, copies = update.results, keep_marks(out) if update.losses else None
    replaced = write_reports(results, out)
    _say(*summary(results, update.graded), update.notice, replaced, notices.canvas_scale(results))
    _warn(*notices.warnings(results), *update.losses)
    if copies:
        _warn(f"The earlier marks are in {copies}.")
    if results.worksheet and not new.worksheet:
        _warn(
            "moodle.csv is made from the worksheet of an earlier run. Moodle skips a grade that has "
            "changed since, so if you have uploaded marks, give --moodle a new worksheet."
        )
    elif not results.worksheet and (out / "moodle.csv").exists():
        _warn(f"{out / 'moodle.csv'} is from an earlier run. Give --moodle again.")
    _say(f"Wrote {out / 'grades.csv'}. Open {out / 'report.html'} for the report and the feedback.")
    if least is not None:
        _require(least, update)


def _require(least: float, update: "Update") -> None:
    """Someone with no final score has not been shown to reach the minimum."""
    percents = {one.student.id: one.final_percent for one in update.results.standings}
    graded = {name: percent for name, percent in percents.items() if name in update.graded}
    below = [name for name, percent in graded.items() if percent is not None and percent < least]
    unknown = [name for name, percent in graded.items() if percent is None]
    for what, names in {
        f"Below {least:g}%": below,
        f"No final score to compare with {least:g}%": unknown,
    }.items():
        if names:
            typer.echo(f"{what}: {', '.join(names)}", err=True)
    if below or unknown:
        raise typer.Exit(1)


def _say(*lines: str) -> None:
    for line in filter(None, lines):
        typer.echo(line)


def _warn(*warnings: str) -> None:
    for warning in warnings:
        typer.echo(f"warning: {warning}", err=True)
