"""The command that checks someone's own A2A endpoint."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

TOKEN_VARIABLE = "LABKIT_PROBE_TOKEN"
# `labkit eval --url` takes these too.
Token = Annotated[str | None, typer.Option(metavar="TEXT", envvar=TOKEN_VARIABLE, help="A bearer token.")]
Header = Annotated[
    list[str] | None,
    typer.Option(metavar="'NAME: VALUE'", help="Another credential, such as an API key. Repeatable."),
]
Authority = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Trust only this certificate authority.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="The timeout for each whole reply.")]


def named_headers(lines: list[str] | None) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition(":") for line in lines or [])}


def print_any_character() -> None:
    """An agent's words may hold characters that the terminal lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@app.command()
def probe(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where callers reach the agent, or its card.")],
    send: Annotated[
        bool, typer.Option("--send", help="Also send real messages, which costs model calls.")
    ] = False,
    message: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The harmless text that --send sends.")
    ] = None,
    token: Token = None,
    header: Header = None,
    ca: Authority = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A web page that should be able to call it. Repeatable."),
    ] = None,
    jwks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Public keys, one of which must have signed the card.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="ID[=ADDRESS]", help="A finding that you accept, or one address. Repeatable."),
    ] = None,
    timeout: Timeout = 30,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Check any A2A endpoint for the faults that the labs teach. Exits 1 on a fault."""
    from labkit.probe import probe

    headers = named_headers(header)
    report = probe(
        url, send=send, message=message, token=token, headers=headers, ca=ca, origins=origin or [],
        jwks=jwks, ignore=ignore or [], timeout=timeout,
    )  # fmt: skip
    print_any_character()
    print(json.dumps(report.as_json(), indent=2) if as_json else report, flush=True)
    raise typer.Exit(int(not report.ok))
