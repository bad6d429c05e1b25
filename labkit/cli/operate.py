"""Commands for running and examining the stack."""

import os
import signal
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from labkit.errors import LabError

if TYPE_CHECKING:
    from labkit.course.trial import Step

app = typer.Typer()
Profile = Annotated[
    str, typer.Option(metavar="open|secured", help="The gateway's config and the agent's credentials.")
]
ModelUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible server to use in place of the fake model."),
]
ModelName = Annotated[str | None, typer.Option(metavar="NAME", help="The model to ask that server for.")]
AgentUrl = Annotated[
    str | None, typer.Option("--agent", metavar="URL", help="Your own A2A agent, in place of the lab's.")
]


def _use_gateway(name: str | None) -> None:
    """The environment carries the choice to every stack, in kernels too. Those work in other folders."""
    from stack.launcher import GATEWAY_VARIABLE, Binary

    if name is not None:
        os.environ[GATEWAY_VARIABLE] = name and Binary.find(name).path


Gateway = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        envvar="LABKIT_GATEWAY",
        callback=_use_gateway,
        help="The real agentgateway, to run in place of the bundled gateway.",
    ),
]


def model_base(url: str | None) -> str | None:
    """The API's base, whether or not the user typed its /v1."""
    if url is None:
        return None
    with suppress(ValueError):
        if (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/") + ("" if parts.path.strip("/") else "/v1")
    raise LabError(f"--model-url {url} is not an http or https URL. Ollama's is http://127.0.0.1:11434/v1.")


@app.command()
def up(
    profile: Profile = "open",
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A gateway config. Edits reload.")
    ] = None,
    extras: Annotated[
        str, typer.Option("--with", metavar="NAMES", help="More services: studio,guard,door.")
    ] = "",
    left_out: Annotated[str, typer.Option("--without", metavar="NAMES", help="Services to leave out.")] = "",
    agent_url: AgentUrl = None,
    gateway: Gateway = None,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the database, keys and logs here.")
    ] = None,
    free_ports: Annotated[bool, typer.Option("--free-ports", help="Do not try the course's ports.")] = False,
    bare: Annotated[
        bool, typer.Option("--bare", help="The agent goes straight to its model and tools.")
    ] = False,
    model_url: ModelUrl = None,
    model: ModelName = None,
    otlp_endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="Also send spans by OTLP/HTTP.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line once all is up.")] = False,
) -> None:
    """Run the stack until interrupted. AGENT_* variables in the environment reach the agent."""
    from labkit.cli.up import announce, services_and_own_ports
    from stack.launcher import OwnAgent, Stack

    agent = OwnAgent.at(agent_url) if agent_url is not None else None
    services, own_ports = services_and_own_ports(
        extras, f"{left_out} {'model' if model_url else ''}", agent, config
    )
    chosen = {"LAB_MODEL": model, "OTEL_EXPORTER_OTLP_ENDPOINT": otlp_endpoint}
    settings = {**os.environ, **{key: value for key, value in chosen.items() if value}}
    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Stack(
        services, profile=profile, config=config, settings=settings, state=state, free_ports=free_ports,
        model_url=model_base(model_url), bare=bare, agent=agent, own_ports=own_ports,
    ) as stack:  # fmt: skip
        try:
            announce(stack, agent, config is not None, as_json)
            while stack.pids:  # The rest keep running, so that what an outage does can be seen.
                for cause in stack.reap(wait_s=None):
                    typer.echo(cause, err=True)
            raise typer.Exit(1)
        finally:
            stack.stop("agent")  # It finishes its tasks while the other services still run.


@app.command()
def token(
    subject: Annotated[str, typer.Argument(help="Who the token is for, such as ops-admin or ops-viewer.")],
    state: Annotated[Path, typer.Option(metavar="DIR", help="The state folder that `labkit up` printed.")],
) -> None:
    """Print a token, good for 15 minutes, from a stack's own issuer."""
    from stack.launcher import Credentials

    if not subject.strip():
        raise LabError("The subject is empty. Name one, such as ops-admin.")
    typer.echo(Credentials.open(state).token(subject, time.time()))


@app.command()
def validate(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Check a gateway config, and name any default that is unsafe."""
    from tempfile import TemporaryDirectory

    from stack.launcher import FAKE_MODEL, Credentials, check_config

    with TemporaryDirectory() as state:
        keys = Credentials.open_or_create(Path(state)).variables
        warnings = check_config(file, {"LAB_MODEL": FAKE_MODEL, **keys, **os.environ})
    for warning in warnings:
        typer.echo(f"warning: {warning}")
    typer.echo(f"{file} is valid.")


def _export_servers(folder: Path, path: Path, names: list[str]) -> None:
    """The default is the lab's exercises, and not the examples that it serves beside them."""
    from labkit.course.catalog import entries
    from labkit.files import OutputFolder
    from labkit.notebook import saved
    from labkit.notebook.server_files import server_files

    notebook = saved.read_notebook(path)
    if not names and (entry := entries().get(saved.lab_started_by(notebook) or "")):
        names = [exercise.id for exercise in entry.lab.exercises if exercise.takes == "server"]
    if not (files := server_files(list(map(saved.source_of, saved.code_cells(notebook["cells"]))), names)):
        raise LabError(f"{path} has no server: no cell gives a function to `lab.serve`.")
    with OutputFolder(folder) as output:
        for name, text in files.items():
            output.write(name, text.encode())
    lines = [
        output.notice,
        *(f"Wrote {folder / name}. Start it with: uv run {folder / name}" for name in files),
    ]
    typer.echo("\n".join(filter(None, lines)))


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    profile: Annotated[str | None, typer.Option(metavar="open|secured", help="[default: secured]")] = None,
    lab: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="The config that a lab starts with.")
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A config of your own.")] = None,
    agent_url: AgentUrl = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The value of $LAB_MODEL.")] = None,
    notebook: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the servers in this notebook as Python files.")
    ] = None,
    server: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one of them.")] = None,
) -> None:
    """Write a config, its keys and a README for the real agentgateway, or a notebook's servers."""
    if server and not notebook:
        raise LabError("--server needs the --notebook that defines it.")
    if notebook:
        _export_servers(folder, notebook, server or [])
        if not (profile or lab or config or agent_url):
            return
    from labkit.course.catalog import find
    from labkit.export import export
    from stack.launcher import FAKE_MODEL, OwnAgent, profile_path

    if [profile, lab, config].count(None) < 2:
        raise LabError("Give only one of --profile, --lab and --config.")
    options: Mapping[str, Any] = (
        find(lab).lab.stack if lab else {"profile": profile or "secured", "config": config}
    )
    if "gateway" not in options.get("services", ["gateway"]):
        raise LabError(f"Lab {lab} has no gateway, so it has no config to export.")
    agent = OwnAgent.at(agent_url) if agent_url is not None else None
    chosen = options.get("config") or profile_path(options.get("profile", "open"))
    if notice := export(folder, chosen, agent=agent, model=model or FAKE_MODEL):
        typer.echo(notice)
    typer.echo(f"Wrote {folder}. In that folder, run: agentgateway -f config.yaml")
    if config:
        typer.echo(
            "Whether your config loads was not checked. Add --validate-only to that command to find out."
        )


@app.command()
def smoke(profile: Profile = "open", gateway: Gateway = None) -> None:
    """Start the whole stack, send one real message through the gateway, and clean up."""
    from stack.launcher import warm_up

    warm_up()
    from labkit.cli.smoke import smoke

    _report(smoke(profile), "Wanted: ")


@app.command()
def doctor() -> None:
    """Check that this machine can run the labs."""
    from stack.launcher import warm_up

    warm_up()
    from labkit.cli.doctor import run_checks

    _report(run_checks(), "")


def _report(steps: Iterable["Step"], lead_in: str) -> None:
    failed = False
    for step in steps:
        typer.echo(f"{'ok' if step.ok else 'FAILED':<7} {step.tried}: {step.got}")
        if step.doubt:
            typer.echo(f"warning {step.doubt}")
        if not step.ok:
            failed = True
            typer.echo(f"        {lead_in}{step.wanted}")
    raise typer.Exit(int(failed))
