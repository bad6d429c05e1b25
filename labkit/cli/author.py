"""The commands for writing a lab of your own."""

import io
import os
import shlex
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labkit.errors import unknown

if TYPE_CHECKING:
    from labkit.authoring.suite import Result

app = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of your own labs.")]
_HOLDS = ("the notebook", "questions and exercises", "private checks", "answers and mistakes", "the review")


@app.command()
def new_lab(
    folder: Folder,
    number: Annotated[
        str | None, typer.Option(metavar="N.N", help="The default is the next one, from 10.1.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The lab's title. It also names its files and ids.")
    ] = None,
) -> None:
    """Write a working lab to make your own, with each kind of question and exercise."""
    from labkit.authoring.scaffold import write_lab

    files = write_lab(folder, number, name)
    width = max(len(str(file)) for file in files)
    for file, holds in zip(files, _HOLDS, strict=True):
        typer.echo(f"{file!s:{width}}  {holds}")
    typer.echo(f"Edit them, and then run: labkit test-lab {shlex.quote(str(folder))}")


@app.command()
def test_lab(
    folder: Folder,
    labs: Annotated[
        list[str] | None, typer.Option("--lab", metavar="N.N", help="Test only this lab. Repeatable.")
    ] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="Run each check under 20 seeds.")] = False,
    timeout: Annotated[
        int | None,
        typer.Option(min=1, metavar="SECONDS", help="For one cell or answer. The default is 60."),
    ] = None,
) -> None:
    """Test your own labs as the bundled ones are tested. It runs their code. Exits 1 on a failure."""
    from labkit.course import catalog
    from stack.launcher import GATEWAY_VARIABLE, warm_up

    own = catalog.own_entries(folder)
    if missing := [lab_id for lab_id in labs or [] if lab_id not in own]:
        raise unknown("lab", missing[0], own)
    warm_up(["model"])  # The services' libraries load while ours do.
    from labkit.authoring.draft import Draft
    from labkit.authoring.problems import described
    from labkit.authoring.suite import results

    if isinstance(sys.stdout, io.TextIOWrapper):  # A lab may hold characters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # With the real gateway, a check may wait for several of its refills.
    timeout = timeout or (600 if os.environ.get(GATEWAY_VARIABLE) else 60)
    status = 0
    for entry in (own[lab_id] for lab_id in dict.fromkeys(labs or own)):
        try:
            draft = Draft(entry, thorough=thorough, timeout_s=timeout)
        except (Exception, SystemExit) as error:  # One broken lab does not hide the faults of the others.
            typer.echo(f"labkit: Lab {entry.id} was not tested. {described(error)}", err=True)
            status = 2
            continue
        typer.echo(f"{entry.id} {draft.lab.title}")
        marks = Counter(map(_report, results(draft, [*catalog.entries().values(), *own.values()])))
        counts = "".join(f" {what.capitalize()}: {count}." for what, count in draft.counts.items())
        outcome = (
            f"failed {marks['FAIL']} of {marks.total() - marks['skip']}" if marks["FAIL"] else "passed all"
        )
        typer.echo(f"Lab {entry.id} {outcome} tests.{counts}")
        status = max(status, int(marks["FAIL"] > 0))
    raise typer.Exit(status)


def _report(result: "Result") -> str:
    from labkit.authoring.problems import Advice, ToPaste

    mark = "skip" if result.skipped else "FAIL" if result.failed else "ok"
    typer.echo(f"  {mark:4}  {result.claim}")
    for problem in result.problems:
        if isinstance(problem, ToPaste):
            typer.echo(f"\n{problem}\n")
        else:
            text = f"Advice: {problem}" if isinstance(problem, Advice) else problem
            typer.echo(textwrap.indent(text, " " * 8))
    return mark
