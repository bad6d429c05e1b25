"""Reads one config and runs every check on it."""

from collections.abc import Collection
from pathlib import Path

from labkit.errors import LabError, unknown
from labkit.lint import access, agents, identity, models, process, tools
from labkit.lint.catalog import KINDS, Seen
from labkit.lint.document import Node, Place, Unreadable
from labkit.lint.report import Finding, Report
from labkit.lint.routes import Layout
from stack.launcher import with_defaults
from stack.support.errors import StackError
from stack.support.yamlfile import lines_of, load_yaml, read_text

TOP_LEVEL_KEYS = (
    "binds", "gateways", "routes", "tcpRoutes", "llm", "mcp", "ui", "backends", "policies", "routeGroups",
    "frontendPolicies", "config",
)  # fmt: skip
FOR_EACH_ROUTE = (
    access.modes, access.tokens, access.encryption, access.rule_sets, access.outside_checks,
    identity.headers, identity.rules,
    agents.browsers, agents.card, agents.streams, agents.rate, agents.retries,
    tools.offered, tools.prefixes,
    models.guards, models.pin, models.spending,
)  # fmt: skip
ACROSS_ROUTES = (access.open_routes, identity.other_routes)
FOR_THE_PROCESS = (process.log, process.admin, process.secrets)


def lint(path: Path, ignore: Collection[str] = ()) -> Report:
    return lint_text(read_text(path), str(path), ignore)


def lint_text(text: str, source: str = "config", ignore: Collection[str] = ()) -> Report:
    check_ids(ignore)
    text = with_defaults(text)  # The environment is not read, so the result is the same everywhere.
    config = _load(text, source)
    try:
        routes = list(Layout(config).routes())
        seen = [each for route in routes for check in FOR_EACH_ROUTE for each in check(route)]
        seen += [each for check in ACROSS_ROUTES for each in check(config, routes)]
        seen += [each for check in FOR_THE_PROCESS for each in check(config)]
    except Unreadable as error:
        (line,) = lines_of(text, [error.node.place])
        raise LabError(f"{source}, line {line}: {_dotted(error.node.place)}: {error.problem}.") from None
    return Report.of(source, len({route.node for route in routes}), _located(text, seen), ignore)


def check_ids(ids: Collection[str]) -> None:
    for name in ids:
        if name not in KINDS:
            raise unknown("finding", name, KINDS)


def _load(text: str, source: str) -> Node:
    try:
        config = Node(load_yaml(text, source))
    except StackError as error:
        raise LabError(str(error)) from None
    if config["apiVersion"]:
        raise LabError(
            f"{source} is a Kubernetes resource. Give the config file that agentgateway itself reads."
        )
    if not any(config[key] for key in TOP_LEVEL_KEYS):
        raise LabError(f"{source} is not an agentgateway config: it has none of {', '.join(TOP_LEVEL_KEYS)}.")
    return config


def _located(text: str, seen: list[Seen]) -> list[Finding]:
    places = list({node.place for each in seen for node in (each.node, each.other) if node is not None})
    lines = dict(zip(places, lines_of(text, places), strict=True))
    return [
        Finding(
            name, lines[node.place], _dotted(node.place), evidence.format(line=other and lines[other.place])
        )
        for name, node, evidence, other in seen
    ]


def _dotted(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")
