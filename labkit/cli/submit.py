"""The command for handing work in."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labkit.cli.learn import DEFAULT_WORKSPACE

if TYPE_CHECKING:
    from labkit.course.catalog import Entry
    from labkit.grading.submit import Packed

app = typer.Typer()
_MOST_NAMES = 20


@app.command()
def submit(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The workspace. [default: ./workspace, or here]")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip to write.")] = Path("submission.zip"),
    only: Annotated[
        list[str] | None, typer.Option("--lab", metavar="NUMBER", help="Only this lab. Can be repeated.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Also pack this file or folder. Can be repeated.")
    ] = None,
) -> None:
    """Pack the labs that you began into one zip, and say what is unanswered or does not pass."""
    from labkit.course.catalog import entries, handed_out
    from labkit.grading.submit import pack

    folder = folder or (DEFAULT_WORKSPACE if DEFAULT_WORKSPACE.is_dir() else Path())
    labs = handed_out(folder) | entries()
    packed = pack(folder, labs, only or [], out, include or [])
    typer.echo(f"Wrote {out}, from the notebooks as last saved. {packed.notice}".strip())
    _list("Packed", packed.labs)
    _list("Also packed", packed.other_files)
    _list("Left out, as not begun", packed.not_begun)
    _list("Left out, as no cell names them (--include packs one)", packed.left_out)
    for problem in packed.problems:
        typer.echo(f"warning: {problem}", err=True)
    _report_gaps(folder, packed, labs)


def _report_gaps(folder: Path, packed: "Packed", labs: Mapping[str, "Entry"]) -> None:
    from labkit.grading.sandbox.choice import open_sandbox
    from labkit.grading.sandbox.limits import Limits

    with closing(open_sandbox(Limits(), [folder])) as sandbox:
        from labkit.grading.self_check import gaps_in, may_run

        if not may_run(folder, labs, sandbox):
            typer.echo(
                "The work was not run: there is no sandbox here, and labkit did not write these notebooks. "
                f"If they are yours, `labkit grade {folder} --out marks --no-sandbox` shows what they earn."
            )
            return
        for gaps in gaps_in(packed, labs, sandbox):
            counts = {"unanswered": len(gaps.unanswered), "not passing": len(gaps.not_passing)}
            summary = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
            typer.echo(f"{gaps.lab}: {summary or 'everything is answered'}")
            for line in (*gaps.unanswered, *gaps.not_passing, *gaps.notes):
                typer.echo(f"  {line}")


def _list(label: str, names: Sequence[str]) -> None:
    from labkit.grading.text import listed

    if names:
        typer.echo(f"{label}: {listed(names, _MOST_NAMES)}")
