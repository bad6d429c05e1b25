"""Commands for working through the labs."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labkit.cli.operate import Gateway

if TYPE_CHECKING:
    from labkit.workspace.folder import Workspace

app = typer.Typer()
DEFAULT_WORKSPACE = Path("workspace")
_JOBS = min(os.cpu_count() or 1, 4)
_JUPYTER_FLAGS = ("--no-browser", "--allow-root", "--debug", "-y")


@app.command(context_settings={"ignore_unknown_options": True})
def lab(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="DIR", help="[default: workspace]")] = None,
    gateway: Gateway = None,
) -> None:
    """Make or update a workspace, and open it in JupyterLab.

    Other options go to JupyterLab, such as --no-browser and --port=8899.
    """
    from labkit.course.catalog import entries
    from labkit.workspace.folder import Workspace
    from labkit.workspace.jupyterlab import open_in_jupyterlab
    from labkit.workspace.start_page import START_PAGE, has_begun, refresh_start_page

    folder, passed_on = folder_and_options(arguments or [])
    workspace = Workspace(folder)
    _report(workspace, workspace.install(entries().values(), merging=True))
    workspace.install_pages()
    _print_notices(refresh_start_page(folder))
    first = START_PAGE if has_begun(folder) else next(iter(entries().values())).notebook.name
    open_in_jupyterlab(folder, first, passed_on)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    solved: Annotated[bool, typer.Option("--solved", help="Write the solved editions.")] = False,
    own_labs: Annotated[
        Path | None, typer.Option("--labs", metavar="DIR", help="Hand out your own labs from this folder.")
    ] = None,
    workflow: Annotated[
        bool, typer.Option("--workflow", help="Add a GitHub Actions workflow that grades each push.")
    ] = False,
) -> None:
    """Write the labs into DIR. A file that someone changed is never overwritten."""
    from labkit.course.catalog import entries, own_entries
    from labkit.errors import LabError
    from labkit.grading.workflows import write_workflow
    from labkit.workspace.folder import Workspace
    from labkit.workspace.start_page import refresh_start_page

    if own_labs and own_labs.resolve().is_relative_to(folder.resolve()):
        raise LabError(f"{folder} would hold {own_labs} and its solutions. Name another folder.")
    labs = own_entries(own_labs) if own_labs else entries()
    workspace = Workspace(folder)
    _report(workspace, workspace.install(labs.values(), solved=solved))
    if not (solved or own_labs):
        workspace.install_pages()
        _print_notices(refresh_start_page(folder))
    if workflow:
        typer.echo(write_workflow(folder, "student"))
    elif (folder / ".git").exists() and not (folder / ".github").exists():
        typer.echo("This is a git repository: --workflow adds a GitHub workflow that grades each push.")


@app.command()
def reset(
    lab: Annotated[str, typer.Argument(help="The lab's number, such as 5.3.")],
    exercise: Annotated[str | None, typer.Argument(help="Reset only this exercise.")] = None,
    folder: Annotated[
        Path, typer.Option("--dir", help="The workspace. [default: here, or ./workspace]")
    ] = Path(),
) -> None:
    """Start a lab or one exercise again. A copy of the old work is kept."""
    from labkit.course.catalog import find
    from labkit.workspace.folder import Workspace

    entry = find(lab, folder)
    if folder == Path() and not Path(entry.notebook.name).exists():
        folder = DEFAULT_WORKSPACE
    workspace = Workspace(folder)
    kept = workspace.reset(entry, exercise)
    _print_notices(*workspace.notices)
    typer.echo(f"Reset {exercise or entry.notebook.name}. Your old work is in {kept}.")
    typer.echo("If it is open with unsaved changes, choose File > Reload Notebook from Disk.")


@app.command()
def run(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Notebooks, or folders of them.")],
    answers: Annotated[Path | None, typer.Option(metavar="FILE", help="Predictions, as YAML.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the executed notebooks here.")] = None,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="How many labs to run at once.")] = _JOBS,
    gateway: Gateway = None,
) -> None:
    """Run labs with no browser and no sandbox. Exits 1 if one does not run to its end."""
    from labkit.cli.runner import plan, run_all
    from labkit.course.answers import read_answers
    from labkit.files import OutputFolder

    planned, failed = plan(paths, read_answers(answers) if answers else None, out), False
    with OutputFolder(out) if out else nullcontext() as folder:
        for result in run_all(planned, jobs):
            if folder:
                folder.write(result.path.name, result.executed)
            if result.problem:
                failed = True
                typer.echo(f"FAILED  {result.path}: {result.problem}")
            else:
                reveals = f"{result.reveals_opened} of {result.questions} reveals opened"
                typer.echo(f"ok      {result.path} ({result.seconds:.1f} s, {reveals})")
    if folder:
        _print_notices(folder.notice)
    raise typer.Exit(int(failed))


def folder_and_options(arguments: list[str]) -> tuple[Path, list[str]]:
    """The folder is the first word that is neither one of JupyterLab's options nor an option's value."""
    for index, (before, word) in enumerate(zip(["", *arguments], arguments, strict=False)):
        is_a_value = before.startswith("-") and "=" not in before and before not in _JUPYTER_FLAGS
        if not (word.startswith("-") or is_a_value):
            return Path(word), arguments[:index] + arguments[index + 1 :]
    return DEFAULT_WORKSPACE, arguments


def _report(workspace: "Workspace", statuses: Mapping[str, str]) -> None:
    _print_notices(*workspace.notices)
    for name, status in statuses.items():
        if status == "left alone":
            typer.echo(f"{name}: was changed or is not labkit's, so it was left alone")
    counts = ", ".join(f"{count} {status}" for status, count in Counter(statuses.values()).items())
    typer.echo(f"Labs in {workspace.folder}: {counts}.")


def _print_notices(*notices: str) -> None:
    for notice in filter(None, notices):
        typer.echo(notice)
