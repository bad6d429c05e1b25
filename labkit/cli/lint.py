"""The command that checks someone's own gateway config."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from stack.support.errors import StackError

app = typer.Typer()


@app.command()
def lint(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="agentgateway configs, YAML or JSON.")
    ],
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A finding that you accept. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Check any agentgateway config for the unsafe settings that the labs teach. Exits 1 on a fault."""
    from labkit.lint import run
    from labkit.lint.report import FORMAT_VERSION

    run.check_ids(ignore or [])
    if isinstance(sys.stdout, io.TextIOWrapper):  # A key may hold characters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    reports, errors = [], []
    for file in files:  # One file that cannot be read does not hide the faults of the others.
        try:
            reports.append(run.lint(file, ignore or []))
        except StackError as error:
            errors.append({"file": str(file), "error": str(error)})
    ok = not errors and all(report.ok for report in reports)
    if as_json:
        checked = [report.as_json() for report in reports]
        print(json.dumps({"version": FORMAT_VERSION, "ok": ok, "files": checked, "errors": errors}, indent=2))
    elif reports:
        print(*reports, sep="\n\n")
    sys.stdout.flush()
    for each in errors:
        typer.echo(f"labkit: {each['error']}", err=True)
    raise typer.Exit(2 if errors else int(not ok))
