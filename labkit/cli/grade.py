"""Commands for marking work."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from labkit.grading.adjustments import Entry
    from labkit.grading.publish import Update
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
    from labkit.grading.adjustments_file import looked_at, read_entries
    from labkit.grading.labs import gradable_labs
    from labkit.grading.rubric import Rubric, parse_rubric, rubric_to_use
    from labkit.grading.sandbox.choice import open_sandbox
    from labkit.grading.sandbox.spawned import Spawned
    from labkit.grading.shards import parse_shard

    labs, part = gradable_labs(own_labs), parse_shard(shard)
    worksheet, earlier = _worksheet(moodle) if moodle else None, _earlier_marks(out)
    used, not_applied = rubric_to_use(rubric_file, earlier)
    rubric = parse_rubric(used, labs) if used else Rubric()
    _warn(not_applied)
    settled = looked_at(read_entries(out), earlier)
    hidden = [*paths, out, *filter(None, [own_labs, roster, moodle])]
    # The sandbox starts first, so that it does its imports while this process does the ones below.
    with closing(Spawned(rubric.limits) if no_sandbox else open_sandbox(rubric.limits, hidden)) as sandbox:
        from labkit.grading import batch
        from labkit.grading.marking.cache import RunCache
        from labkit.grading.marking.findings import Findings
        from labkit.grading.results import RUNS_FOLDER
        from labkit.grading.update import updated

        submissions, unlisted = batch.find_class(paths, labs, out, roster, earlier, part)
        if unlisted:
            _warn(f"not in {roster}: {', '.join(unlisted)}")
        batch.require_sandbox(sandbox, submissions)
        run_cache = RunCache(out / RUNS_FOLDER, fresh=fresh)
        with batch.sigterm_interrupts(), _progress_bar() as advance:
            results = batch.grade(submissions, labs, rubric, sandbox, run_cache, jobs, part, advance, settled)
    how = "in the sandbox" if sandbox.confined else "without a sandbox"
    ran, reused = run_cache.counts(Findings)
    typer.echo(f"Notebooks run {how}: {ran}. Unchanged since the last run: {reused}.")
    update = updated(earlier, results.replaced(worksheet=worksheet, rubric_file=used), out)
    _publish(update, earlier, out, least, bool(moodle))


@app.command()
def rescore(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of `grade`.")],
    rubric_file: RubricFile = None,
    own_labs: OwnLabs = None,
    moodle: Moodle = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="STUDENT", help="Remove one who has left.")
    ] = None,
    least: Least = None,
) -> None:
    """Apply adjustments.csv, the marking sheet or a new rubric to marks. It runs no notebook."""
    from labkit.grading.labs import gradable_labs
    from labkit.grading.marks_file import read_marks
    from labkit.grading.rescore import rescored
    from labkit.grading.rubric import rubric_to_use

    earlier, labs = read_marks(out), gradable_labs(own_labs)
    used, not_applied = rubric_to_use(rubric_file, earlier)
    worksheet = _worksheet(moodle) if moodle else None
    update = rescored(earlier, used if rubric_file else None, labs, worksheet, drop or [])
    update.warnings += filter(None, [not_applied])
    _publish(update, earlier, out, least, bool(moodle))


@app.command()
def gradebook(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Each assignment's --out folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV to write.")] = Path("gradebook.csv"),
) -> None:
    """Join the marks of several assignments into one table for the term."""
    from labkit.errors import LabError
    from labkit.files import write_output
    from labkit.grading.gradebook import gradebook

    if out.suffix.lower() != ".csv":
        raise LabError(f"{out} must end in .csv.")
    if out.resolve().parent in {folder.resolve() for folder in folders} and out.name != "gradebook.csv":
        raise LabError(
            f"{out} may be one of that assignment's own files. Write the gradebook somewhere else."
        )
    table, warnings = gradebook(folders)
    _say(write_output(out, table))
    _warn(*warnings)
    _say(f"Wrote {out}.")


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The --out folder of each shard.")],
    out: Out,
    moodle: Moodle = None,
    least: Least = None,
) -> None:
    """Join the results of `grade --shard`."""
    from labkit.grading.adjustments_file import entries_of_shards
    from labkit.grading.shards import merged
    from labkit.grading.update import updated

    results, earlier = merged(shards), _earlier_marks(out)
    if moodle:
        results = results.replaced(worksheet=_worksheet(moodle))
    entries = entries_of_shards(shard for shard in shards if shard.resolve() != out.resolve())
    _publish(updated(earlier, results, out), earlier, out, least, bool(results.worksheet), entries)


@app.command()
def gradescope(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path("autograder.zip"),
    rubric_file: RubricFile = None,
    own_labs: OwnLabs = None,
) -> None:
    """Build an autograder zip for Gradescope."""
    from labkit.errors import LabError
    from labkit.files import write_output
    from labkit.grading.labs import gradable_labs
    from labkit.grading.lms.gradescope.bundle import autograder_zip
    from labkit.grading.rubric import read_rubric

    if out.suffix.lower() != ".zip":
        raise LabError(f"{out} must end in .zip.")
    labs = gradable_labs(own_labs)
    if rubric_file:
        deadline = read_rubric(rubric_file, labs).deadline
        if not all(time.tzinfo for time in (deadline.due, *deadline.extensions.values()) if time):
            raise LabError(
                f"{rubric_file}: Gradescope does not know your time zone. "
                "Write `due` and each extension with an offset, as in 2027-02-01 23:59 +01:00."
            )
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

    console = Console(stderr=True)
    try:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            yield partial(bar.advance, bar.add_task("Grading", total=1))
    except KeyboardInterrupt:
        typer.echo("Interrupted. The same command carries on from here.", err=True)
        raise typer.Exit(130) from None


def _worksheet(path: Path) -> list[list[str]]:
    from labkit.grading.lms.moodle import read_worksheet

    return read_worksheet(path)


def _earlier_marks(out: Path) -> "Results | None":
    from labkit.grading.marks_file import DamagedMarks, read_marks
    from labkit.grading.results import MARKS_FILE

    try:
        return read_marks(out) if (out / MARKS_FILE).exists() else None
    except DamagedMarks as error:
        _warn(f"{error} Only the students of this run will be in the reports.")
        return None


def _publish(
    update: "Update", earlier: "Results | None", out: Path, least: float | None, new_worksheet: bool,
    from_shards: "Sequence[Entry]" = (),
) -> None:  # fmt: skip
    from labkit.grading.publish import publish

    update, lines, warnings = publish(update, earlier, out, new_worksheet, from_shards)
    _say(*lines)
    _warn(*warnings)
    _say(f"Wrote {out / 'grades.csv'}. Open {out / 'report.html'} for the report and the feedback.")
    if least is None:
        return
    below, unknown = update.short_of(least)
    if below:
        typer.echo(f"Below {least:g}%: {', '.join(below)}", err=True)
    if unknown:
        typer.echo(f"No final score to compare with {least:g}%: {', '.join(unknown)}", err=True)
    if below or unknown:
        raise typer.Exit(1)


def _say(*lines: str) -> None:
    for line in filter(None, lines):
        typer.echo(line)


def _warn(*warnings: str) -> None:
    for warning in filter(None, warnings):
        typer.echo(f"warning: {warning}", err=True)
