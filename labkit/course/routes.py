"""Finds the routes of a config, so that a check can send its probes down each one."""

import json
from typing import Any

from stack.launcher import with_defaults
from stack.support.errors import ConfigError, StackError
from stack.support.yamlfile import load_yaml

MOST_PATHS = 8
_SELECTORS = ("gateways", "hostnames", "matches")


def document_of(config: str) -> dict[str, Any]:
    """A config as plain values. Text that is not YAML fails the answer, as it would in the gateway."""
    try:
        return load_yaml(with_defaults(config), "config") or {}
    except StackError as error:
        raise ConfigError(str(error)) from None


def routes_in(config: str) -> list[dict[str, Any]]:
    """The routes of a config that the gateway has accepted, in either layout."""
    document = document_of(config)
    listeners = [listener for bind in document.get("binds") or [] for listener in bind["listeners"]]
    return [route for holder in (document, *listeners) for route in holder.get("routes") or []]


def each_path(config: str, port: int) -> list[tuple[str, str]]:
    """Configs to probe, each after the words that name it in feedback. The config as written comes last.

    A probe may miss a side route, and the gateway draws between backends at random. So if there are several,
    each backend of each route first gets a config in which it takes every request.
    """
    alone = []
    for number, route in enumerate(routes_in(config), 1):
        kept = {key: value for key, value in route.items() if key not in _SELECTORS}
        for place, backend in enumerate(route.get("backends") or [], 1):
            if backend.get("weight", 1):
                document = {
                    "gateways": {"default": {"port": port}},
                    "routes": [kept | {"backends": [backend]}],
                }
                alone.append((f"With only backend {place} of route {number}: ", json.dumps(document)))
    return [*(alone[:MOST_PATHS] if len(alone) > 1 else []), ("", config)]
