"""The `labkit` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

import importlib
import pkgutil
import sys

import typer

from stack.errors import StackError

app = typer.Typer(
    help="Labs for putting AI agents behind a gateway. Begin with `labkit lab`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(__path__):
    app.add_typer(importlib.import_module(f"{__name__}.{_module.name}").app)


def main() -> None:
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
