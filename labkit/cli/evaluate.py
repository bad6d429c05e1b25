"""The command that evaluates the agent."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from labkit.cli.operate import ModelName, ModelUrl, model_base
from labkit.errors import LabError

app = typer.Typer()
# With one of these set, cases would share a database, or the report would name the wrong model.
_RESERVED_VARIABLES = ("AGENT_MODEL_URL", "AGENT_MCP_URL", "AGENT_SPECIALIST_URL")


@app.command("eval")
def evaluate_agent(
    transport: Annotated[
        Literal["rest", "a2a"],
        typer.Option(case_sensitive=False, help="rest is A2A's HTTP+JSON binding; a2a is streamed JSON-RPC."),
    ] = "a2a",
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every result as JSON.")
    ] = None,
    cases: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own cases, in YAML.")] = None,
    show_cases: Annotated[
        bool, typer.Option("--show-cases", help="Print the bundled cases, to copy and extend.")
    ] = False,
    model_url: ModelUrl = None,
    model: ModelName = None,
) -> None:
    """Score the agent on cases, each with new services and data. The agent reads AGENT_* variables."""
    from labkit.evaluation.cases import BUNDLED, read_cases
    from stack.launcher import FAKE_MODEL, warm_up

    if show_cases:
        typer.echo(BUNDLED.read_text("utf-8"), nl=False)
        return
    suite, model_url = read_cases(cases or BUNDLED), model_base(model_url)
    if model and not model_url:
        raise LabError(f"--model {model} needs --model-url, the server that has that model.")
    if variable := next((name for name in _RESERVED_VARIABLES if os.environ.get(name)), None):
        raise LabError(
            f"Unset {variable}: each case gets services of its own. For another model, give --model-url."
        )
    if output:
        _check_output(output, cases or BUNDLED)
    warm_up()
    from labkit.evaluation import report
    from labkit.evaluation.harness import evaluate
    from labkit.files import write_output

    model = model or os.environ.get("LAB_MODEL") or FAKE_MODEL
    typer.echo(f"Evaluating {model if model_url else 'the fake model'} behind the agent, over {transport}.")
    outcomes = []
    for case in suite:
        outcomes.append(evaluate(case, transport, model_url, {**os.environ, "LAB_MODEL": model}))
        typer.echo("\n".join(report.lines(outcomes[-1])))
    typer.echo(report.summary(outcomes))
    if output:
        document = report.document(outcomes, transport, model, fake_model=not model_url)
        if notice := write_output(output, f"{json.dumps(document, indent=2)}\n".encode()):
            typer.echo(notice)
    raise typer.Exit(int(not all(outcome.passed for outcome in outcomes)))


def _check_output(output: Path, cases: Path) -> None:
    """This comes before the run, because a real model is slow and may cost money."""
    from labkit.files import check_writable

    if output.exists() and output.samefile(cases):
        raise LabError(f"--output {output} is the cases file. Name another file.")
    check_writable(output.resolve() if output.is_file() or output.is_dir() else output)
