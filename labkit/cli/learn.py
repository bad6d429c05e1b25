"""Commands for working through the labs."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from labkit.cli.operate import Gateway

app = typer.Typer()
DEFAULT_WORKSPACE = Path("workspace")
_JOBS = min(os.cpu_count() or 1, 4)
_JUPYTER_FLAGS = ("--no-browser", "--allow-root", "--debug", "-y")


@app.command(context_settings={"ignore_unknown_options": True})
def lab(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="DIR", help="[default: ./workspace, or here in a handout]")
    ] = None,
    gateway: Gateway = None,
) -> None:
    """Make or update a workspace, and open it in JupyterLab.

    Other options go to JupyterLab, such as --no-browser and --port=8899.
    """
    from labkit.course.catalog import entries
    from labkit.workspace.folder import Workspace
    from labkit.workspace.jupyterlab import open_in_jupyterlab
    from labkit.workspace.start_page import START_PAGE, has_begun
    from labkit.workspace.update import update

    folder, passed_on = folder_and_options(arguments or [])
    workspace = Workspace(folder)
    _print_notices(*update(workspace, merging=True))
    first = next(iter(entries().values()))
    is_new = first.id in workspace.labs() and not has_begun(folder)
    open_in_jupyterlab(folder, first.notebook.name if is_new else START_PAGE, passed_on)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    named: Annotated[
        list[str] | None,
        typer.Option("--lab", metavar="NUMBER", help="Hand out this lab, or add it. Can be repeated."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Add every lab that comes with labkit.")] = False,
    solved: Annotated[bool, typer.Option("--solved", help="Write the solved editions.")] = False,
    own_labs: Annotated[
        Path | None, typer.Option("--labs", metavar="DIR", help="Hand out your own labs from this folder.")
    ] = None,
    hand_out: Annotated[
        bool | None,
        typer.Option(
            "--hand-out/--no-hand-out",
            help="Whether DIR is for students, so that git takes its handout and none of your work. "
            "[default: yes, if DIR began with a choice of labs]",
            show_default=False,
        ),
    ] = None,
    archive: Annotated[
        Path | None, typer.Option("--zip", metavar="FILE", help="Also write the handout as a zip.")
    ] = None,
    workflow: Annotated[
        bool, typer.Option("--workflow", help="Add a GitHub Actions workflow that grades each push.")
    ] = False,
) -> None:
    """Write the labs into DIR, which keeps your choice. A file that someone changed is never overwritten."""
    from labkit.course.catalog import own_entries
    from labkit.errors import LabError
    from labkit.files import write_output
    from labkit.grading.workflows import write_workflow
    from labkit.workspace.choice import chosen_ids, own_labs_to_take
    from labkit.workspace.folder import Workspace
    from labkit.workspace.handout import ALL, Handout
    from labkit.workspace.update import update

    if own_labs and own_labs.resolve().is_relative_to(folder.resolve()):
        raise LabError(f"{folder} would hold {own_labs} and its solutions. Name another folder.")
    if archive and (archive.suffix.lower() != ".zip" or hand_out is False):
        raise LabError("--zip needs a name that ends in .zip, and does not go with --no-hand-out.")
    workspace, handout = Workspace(folder), Handout(folder)
    manifest, has_list = workspace.manifest, handout.listed() is not None
    originals = own_labs_to_take(folder, manifest, named or [], own_entries(own_labs) if own_labs else {})
    added = [*(named or []), *([ALL] if everything else [])]
    if hand_out is None:
        # A student's clone has a list too. Only an instructor has the originals of own labs.
        begins = bool(own_labs) if has_list else bool(added or own_labs) and not manifest.notebooks
        hand_out = bool(archive) or manifest.hands_out or (begins and not solved)
    if hand_out and solved:
        raise LabError(f"{folder} is for students. Write the solved editions into another folder.")
    if hand_out and not (has_list or added or own_labs):
        added = chosen_ids(folder, manifest)
    if not solved:
        handout.store(originals)
    if added or own_labs or hand_out or manifest.hands_out:
        workspace.choose(added, hands_out=hand_out)
    _print_notices(*update(workspace, originals, solved=solved))
    if archive:
        _print_notices(write_output(archive, handout.zipped()), f"Wrote {archive}.")
    elif hand_out:
        typer.echo(
            "Hand it out with --zip FILE, or by git, which will take the handout and none of your work."
        )
    elif has_list and added:
        typer.echo("The labs were added on this machine only. An instructor adds --hand-out.")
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
    from labkit.course.catalog import entries
    from labkit.errors import LabError, unknown
    from labkit.workspace.folder import Workspace

    here = Workspace(folder).labs().get(lab)
    if folder == Path() and not (here and Path(here.notebook.name).exists()) and not _is_a_handout(folder):
        folder = DEFAULT_WORKSPACE
    workspace = Workspace(folder)
    if (entry := (labs := workspace.labs()).get(lab)) is None:
        if lab in entries():
            raise LabError(f"Lab {lab} is not in {folder.resolve()}, which has {', '.join(labs)}.")
        raise unknown("lab", lab, labs)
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
    return Path() if _is_a_handout(Path()) else DEFAULT_WORKSPACE, arguments


def _is_a_handout(folder: Path) -> bool:
    from labkit.workspace.handout import Handout

    return Handout(folder).listed() is not None


def _print_notices(*notices: str) -> None:
    for notice in filter(None, notices):
        typer.echo(notice)
