"""The command for handing work in."""

from pathlib import Path
from typing import Annotated

import typer

from labkit.cli.learn import DEFAULT_WORKSPACE

app = typer.Typer()


@app.command()
def submit(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The workspace. [default: ./workspace, or here]")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path("submission.zip"),
    only: Annotated[
        list[str] | None, typer.Option("--lab", metavar="NUMBER", help="Only this lab. Can be repeated.")
    ] = None,
) -> None:
    """Pack your work into one zip, and say what is unanswered."""
    from labkit.course.catalog import entries, handed_out
    from labkit.grading.submit import pack

    folder = folder or (DEFAULT_WORKSPACE if DEFAULT_WORKSPACE.is_dir() else Path())
    packed = pack(folder, handed_out(folder) | entries(), only or [], out)
    for lab, unanswered in packed.unanswered.items():
        typer.echo(f"{lab}: {f'{len(unanswered)} unanswered' if unanswered else 'everything is answered'}")
        for item in unanswered:
            typer.echo(f"  {item}")
    for label, names in (("Not begun", packed.untouched), ("Also packed", packed.other_files)):
        if names:
            typer.echo(f"{label}: {', '.join(names)}")
    for problem in packed.problems:
        typer.echo(f"warning: {problem}", err=True)
    typer.echo(f"Wrote {out}, from the notebooks as last saved. `labkit grade` shows what they earn.")
