"""A config for agentgateway to run by itself, beside a folder of keys and with the course's ports."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from stack.launcher.credentials import KEY_FILES
from stack.launcher.own_servers import OwnAgent
from stack.launcher.port_map import Ports
from stack.launcher.rendering import WrittenConfig, backend_addresses
from stack.support.sections import every_section


class Standalone(NamedTuple):
    text: str
    listeners: list[str]
    backends: list[str]


def standalone_config(
    config: str | Path, variables: Mapping[str, str], agent: OwnAgent | None, api_key: str
) -> Standalone:
    keys = {name: f"keys/{file}" for name, file in KEY_FILES.items()} | {"LAB_API_KEY": api_key}
    written = WrittenConfig(config, {**variables, **keys}, Ports(free=False), agent)
    with written.explaining():
        data = written.for_agentgateway()
    for place, entry in every_section(data):
        if place[-3:-1] == ("apiKey", "keys") and entry.get("key") == api_key:
            entry["keyHash"] = f"sha256:{hashlib.sha256(entry.pop('key').encode()).hexdigest()}"
    listeners = [
        f"{'https' if tls else 'http'}://localhost:{port}" for port, tls in written.listeners.items()
    ]
    text = yaml.safe_dump(data, sort_keys=False, width=110).replace("$", "$$")
    return Standalone(text, listeners, backend_addresses(data))
