"""What `labkit up` starts, and what it prints while the stack runs."""

import json
from collections.abc import Iterator
from pathlib import Path

import typer

from stack.launcher import (
    CORE,
    COURSE_PORTS,
    SERVICES,
    OwnAgent,
    Stack,
    is_open,
    known_service,
    ports_of_other_programs,
)

_FOR_AN_OWN_AGENT = ("gateway", "web")


def services_and_own_ports(
    extras: str, left_out: str, agent: OwnAgent | None, config: Path | None
) -> tuple[list[str], set[int]]:
    """A config of the user's may name their own servers, at the ports that the course gives to ours."""
    asked_for, removed = (
        list(map(known_service, text.lower().replace(",", " ").split())) for text in (extras, left_out)
    )
    usual = _FOR_AN_OWN_AGENT if agent else CORE
    theirs = ports_of_other_programs() if config else set()
    not_ours = {*removed, *set(CORE).difference(usual)}  # The user's may come later.
    theirs |= {port for name in not_ours for port in SERVICES[name].ports.values()}
    theirs -= {port for name in asked_for for port in SERVICES[name].ports.values()}
    without = {*removed, *(["agent"] if SERVICES["agent"].ports["agent"] in theirs else [])}
    return [name for name in dict.fromkeys([*usual, *asked_for]) if name not in without], theirs


def announce(stack: Stack, agent: OwnAgent | None, has_a_config: bool, as_json: bool) -> None:
    stack.report_saves(lambda outcome: typer.echo(outcome, err=True))
    for notice in _notices(stack, agent, has_a_config):
        typer.echo(notice, err=True)
    urls = stack.urls | ({"agent": agent.url} if agent else {})
    ca = str(stack.credentials.ca) if any(url.startswith("https") for url in stack.urls.values()) else None
    if as_json:
        typer.echo(json.dumps({"urls": urls, "pids": stack.pids, "state": str(stack.state), "ca": ca}))
        return
    ports = stack.gateway_ports
    unused = {key for key, port in SERVICES["gateway"].ports.items() if port not in ports}
    urls = {key: url for key, url in urls.items() if key not in unused}
    urls |= {f"port {port}": stack.ports.origin(port) for port in ports if port not in COURSE_PORTS.values()}
    rows = {**urls, "state": stack.state, "ca": ca}
    if "gateway" in stack.services:
        rows |= {"log": stack.state / "logs" / "access.jsonl", "gateway": stack.gateway_name}
    for key, value in rows.items():
        if value:
            typer.echo(f"{key:<12} {value}")
    typer.echo("Ready. Ctrl-C stops it.")


def _notices(stack: Stack, agent: OwnAgent | None, has_a_config: bool) -> Iterator[str]:
    if stack.busy_port:
        yield f"Port {stack.busy_port} is in use, so the stack took free ports."
    means_the_agent = {agent.port, COURSE_PORTS["agent"]} if agent else set()
    for port in sorted(stack.ports.theirs - means_the_agent) if has_a_config else []:
        if is_open("localhost", port):
            yield f"Another program has port {port}, so a backend at that port means that program."
    if agent and agent.is_local and not is_open(agent.host, agent.port):
        yield f"warning: nothing listens at {agent.address} yet. Until it does, the gateway answers 503."
    elif agent and agent.is_local and not _may_have_a_card(agent):
        yield f"warning: {agent.url} has no card under /.well-known/. Give the agent's base URL."
    if stack.binary and stack.binary.warning:
        yield f"warning: {stack.binary.warning}"
    yield from (f"warning: {warning}" for warning in stack.config_warnings)


def _may_have_a_card(agent: OwnAgent) -> bool:
    import httpx  # These are slow to import, and only --agent needs them.

    from labkit.wire.a2a import CARD_PATH

    try:
        return httpx.get(agent.url + CARD_PATH, trust_env=False, timeout=2).status_code != 404
    except httpx.HTTPError:
        return True
