"""The command that evaluates an agent: ours, or any at a URL."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from labkit.cli.operate import ModelName, ModelUrl, model_base
from labkit.cli.probe import (
    TOKEN_VARIABLE,
    Authority,
    Header,
    Timeout,
    Token,
    named_headers,
    print_any_character,
)
from labkit.errors import LabError

if TYPE_CHECKING:
    from labkit.evaluation.cases import Case
    from labkit.evaluation.harness import CaseResult
    from labkit.evaluation.remote import Connect
    from labkit.evaluation.report import Report
    from labkit.evaluation.transports import Transport

    Runs = list[tuple[Case, int]]
    Evaluation = tuple[Report, Iterator[CaseResult]]

app = typer.Typer()
TIMEOUT_S = 120
MAX_REPEAT = 1000
# With one of these set, cases would share a database, or the report would name the wrong model.
_RESERVED_VARIABLES = ("AGENT_MODEL_URL", "AGENT_MCP_URL", "AGENT_SPECIALIST_URL")


@app.command("eval")
def evaluate_agent(
    cases: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own cases, in YAML.")] = None,
    show_cases: Annotated[
        bool,
        typer.Option("--show-cases", help="Print the bundled cases, or with --url a draft for that agent."),
    ] = False,
    transport: Annotated[
        Literal["rest", "a2a"] | None,
        typer.Option(
            case_sensitive=False,
            help="rest is A2A's HTTP+JSON binding; a2a is JSON-RPC. The default is a2a, or the card's first.",
        ),
    ] = None,
    repeat: Annotated[
        int, typer.Option(metavar="N", min=1, max=MAX_REPEAT, help="Run each case N times, for a pass rate.")
    ] = 1,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every result as JSON.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML, for CI.")] = None,
    model_url: ModelUrl = None,
    model: ModelName = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Score the A2A agent here, in place of ours.")
    ] = None,
    token: Token = None,
    header: Header = None,
    ca: Authority = None,
    timeout: Timeout = TIMEOUT_S,
    allow_approvals: Annotated[
        bool, typer.Option("--allow-approvals", help="Let cases approve real writes of the agent at --url.")
    ] = False,
) -> None:
    """Score an agent on cases: any agent at --url, or ours, which reads AGENT_* variables."""
    from labkit.evaluation.cases import BUNDLED, read_cases

    print_any_character()
    connect = None
    if url is None:
        typed_token = token and token != os.environ.get(TOKEN_VARIABLE)
        if typed_token or header or ca or allow_approvals or timeout != TIMEOUT_S:
            raise LabError("--token, --header, --ca, --timeout and --allow-approvals need --url.")
    else:
        from labkit.probe import target

        if model or model_url:
            raise LabError("--model and --model-url are for our agent. The one at --url has its own model.")
        if not (cases or show_cases):
            raise LabError(
                "--url needs --cases FILE: the bundled cases are about our agent, and restart its services.\n"
                "Draft a file from your agent's card with: labkit eval --url URL --show-cases > cases.yaml"
            )
        connect = partial(target.connect, url, token, named_headers(header), ca, timeout)
    if show_cases:
        typer.echo(_draft(connect) if connect else BUNDLED.read_text("utf-8"), nl=False)
        return
    runs = [(case, run) for case in read_cases(cases or BUNDLED) for run in range(1, repeat + 1)]
    _check_outputs(cases or BUNDLED, output, junit)
    report, outcomes = (
        _at_url(runs, connect, transport, allow_approvals)
        if connect
        else _of_ours(runs, transport or "a2a", model_base(model_url), model)
    )
    report.repeat = repeat
    for outcome in outcomes:
        report.outcomes.append(outcome)
        typer.echo("\n".join(report.lines(outcome)))
    typer.echo("\n".join(report.summary()))
    _write(report, output, junit)
    raise typer.Exit(int(not all(outcome.passed for outcome in report.outcomes)))


def _of_ours(runs: "Runs", transport: "Transport", model_url: str | None, model: str | None) -> "Evaluation":
    from stack.launcher import FAKE_MODEL, warm_up

    if model and not model_url:
        raise LabError(f"--model {model} needs --model-url, the server that has that model.")
    if variable := next((name for name in _RESERVED_VARIABLES if os.environ.get(name)), None):
        raise LabError(
            f"Unset {variable}: each case gets services of its own. For another model, give --model-url."
        )
    warm_up()
    from labkit.evaluation.harness import evaluate
    from labkit.evaluation.report import Report

    model = model or os.environ.get("LAB_MODEL") or FAKE_MODEL
    typer.echo(f"Evaluating {model if model_url else 'the fake model'} behind the agent, over {transport}.")
    settings = {**os.environ, "LAB_MODEL": model}
    outcomes = (replace(evaluate(case, transport, model_url, settings), run=run) for case, run in runs)
    return Report(transport, model=model, fake_model=not model_url), outcomes


def _at_url(runs: "Runs", connect: "Connect", transport: "Transport | None", approvals: bool) -> "Evaluation":
    from labkit.evaluation.remote import RemoteAgent
    from labkit.evaluation.report import Report

    if not approvals and (approving := next((case for case, _ in runs if case.approve), None)):
        raise LabError(
            f"The case {approving.id!r} approves a write, which this agent would really make. "
            "Remove the case, or pass --allow-approvals. Nothing was sent."
        )
    agent = RemoteAgent.find(connect, transport)
    typer.echo(f"Evaluating {agent}")
    typer.echo("Only its replies are seen: not its data, nor a write that it makes without asking.")
    return Report("rest" if agent.interface.rest else "a2a", url=agent.url), agent.evaluate(runs)


def _draft(connect: "Connect") -> str:
    from labkit.evaluation.remote import read_card
    from labkit.evaluation.starter import starter_cases

    with connect() as target:
        return target.hide_secrets(starter_cases(read_card(target)))


def _check_outputs(cases: Path, output: Path | None, junit: Path | None) -> None:
    """This comes before the run, because a real model is slow and may cost money."""
    from labkit.files import check_writable

    if output and junit and os.path.realpath(output) == os.path.realpath(junit):
        raise LabError(f"--output and --junit both name {junit}. Give each a file of its own.")
    for option, path in (("--output", output), ("--junit", junit)):
        if path and path.exists() and path.samefile(cases):
            raise LabError(f"{option} {path} is the cases file. Name another file.")
        if path:
            check_writable(path.resolve() if path.is_file() or path.is_dir() else path)


def _write(report: "Report", output: Path | None, junit: Path | None) -> None:
    from labkit.evaluation.junit import junit_xml
    from labkit.files import write_output

    if output and (notice := write_output(output, f"{json.dumps(report.document(), indent=2)}\n".encode())):
        typer.echo(notice)
    if junit and (notice := write_output(junit, junit_xml(report))):
        typer.echo(notice)
