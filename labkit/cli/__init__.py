"""The `labkit` command. Each command imports what it needs when it runs, so that `--help` stays quick.

learn, runner             lab, init, reset and run, with warm_kernels
submit, grade             handing work in, and grading it
author                    new-lab and test-lab
operate                   running a stack, checking it and exporting it, with up, smoke and doctor
evaluate, probe, lint     eval, probe and lint
"""

import errno
import sys
from contextlib import suppress

import typer

from labkit.cli import author, evaluate, grade, learn, lint, operate, probe, submit
from stack.support.errors import StackError

app = typer.Typer(
    help="Labs for putting AI agents behind a gateway. Begin with `labkit lab`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _commands in (learn, submit, grade, author, operate, evaluate, probe, lint):
    app.add_typer(_commands.app)


def main() -> None:
    # nbformat imports jsonschema, which spends about a second loading this optional grammar for IRIs.
    # jsonschema has no switch for it. An entry of None makes the import fail, which jsonschema allows.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app(prog_name="labkit")
    except (StackError, OSError) as error:
        message = _explained(error) if isinstance(error, OSError) else error
        typer.echo("\n".join([f"labkit: {message}", *getattr(error, "__notes__", [])]), err=True)
        with suppress(OSError):
            sys.stdout.close()  # If it is on the full disk, Python would repeat the error at exit.
        sys.exit(2)


def _explained(error: OSError) -> str:
    cause = error.strerror or str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"Cannot write {error.filename or 'a file'}: {cause}. Free some space, and try again."
    if error.filename is None:
        return f"The system reported an error: {cause}."
    return f"Cannot use {error.filename}: {cause}. Check the path and its permissions."
