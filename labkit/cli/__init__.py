"""The `labkit` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

import sys

import typer

from labkit.cli import evaluate, grade, learn, operate, probe, submit
from stack.errors import StackError

app = typer.Typer(
    help="Labs for putting AI agents behind a gateway. Begin with `labkit lab`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _commands in (learn, submit, grade, operate, evaluate, probe):
    app.add_typer(_commands.app)


def main() -> None:
    # nbformat imports jsonschema, which spends most of a second on this optional grammar for IRIs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app(prog_name="labkit")
    except StackError as error:
        typer.echo(f"labkit: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        if error.filename is None:
            raise
        typer.echo(
            f"labkit: Cannot use {error.filename}: {error.strerror}. Check the path and its permissions.",
            err=True,
        )
        sys.exit(2)
