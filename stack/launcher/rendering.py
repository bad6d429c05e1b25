"""Turn a gateway config as written into one that can run, and explain its problems in the writer's terms.

The result is agentgateway's YAML with real ports and no variables. The bundled gateway's may also hold
`baseUrl`, which carries `--model-url`: it has no other way to reach another machine.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from stack.gateway.problems import MAX_NOTES, InvalidConfig, Note
from stack.launcher.catalog import COURSE_PORTS
from stack.launcher.loopback import keep_to_this_machine
from stack.launcher.own_servers import OwnAgent
from stack.launcher.port_map import Ports
from stack.launcher.variables import expand, hide_secrets
from stack.support.errors import ConfigError, StackError
from stack.support.ports import LOOPBACK
from stack.support.sections import Found, Place, every_section, sections
from stack.support.yamlfile import lines_of, load_yaml, read_text

_LISTENERS = ("gateways.*", "binds.*", "llm", "mcp")
_ROUTES = ("routes.*", "binds.*.listeners.*.routes.*", "routeGroups.*.routes.*")
# The sections of a route that name another server, and the key that names it.
_BACKENDS = {
    "backends.*": "host",
    "backends.*.ai": "hostOverride",
    "backends.*.mcp.targets.*.mcp": "host",
    "policies.ai.promptGuard.*.*.webhook.target": "host",
}
# The same for layouts that only agentgateway reads.
_OTHER_BACKENDS = {
    "backends.*": "host",
    "mcp.targets.*.mcp": "host",
    "llm.models.*.params": "baseUrl",
    "tcpRoutes.*.backends.*": "host",
}
_OWN_PAGES = {"statsAddr": COURSE_PORTS["metrics"], "readinessAddr": COURSE_PORTS["ready"]}
_OWN_ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):([0-9]{1,5})")


class WrittenConfig:
    """A value of the wrong shape is passed on as it is, so that the gateway can say what is wrong with it."""

    def __init__(
        self, config: str | Path, variables: Mapping[str, str], ports: Ports, agent: OwnAgent | None = None
    ) -> None:
        self._source, text = (
            (str(config), read_text(config)) if isinstance(config, Path) else ("config", config)
        )
        self._variables = variables
        self._ports = ports
        self._agent = agent
        self._text = expand(text, self._source, variables)
        try:
            self.data = load_yaml(self._text, self._source, merge_keys=False)
        except StackError as error:
            raise ConfigError(hide_secrets(str(error), variables)) from None
        if self.data is None:
            raise ConfigError(f"{self._source} is empty. Begin with `gateways:`, and a listener under it.")
        if isinstance(self.data, dict) and isinstance(process := self.data.get("config", {}), dict):
            # Left out, these three would take the same fixed ports in every stack.
            defaults = {key: f"{LOOPBACK}:{port}" for key, port in _OWN_PAGES.items()} | {"adminAddr": "off"}
            self.data["config"] = defaults | process

    @property
    def listeners(self) -> dict[int, bool]:
        """Each port that the gateway is to listen on, as written, and whether it has TLS."""
        found = {port: False for _, _, port in _own_pages(self.data)}
        for _, listener in sections(self.data, *_LISTENERS):
            if _is_port(listener.get("port")):
                found[listener["port"]] = any(sections(listener, "tls", "listeners.*.tls"))
        return found

    def render(self) -> str:
        return as_yaml(self._mapped())

    def for_agentgateway(self) -> Any:
        data = self._mapped()
        keep_to_this_machine(data)
        for _, model in _in_routes(data, "backends.*.ai"):
            if "baseUrl" in model:
                url = urlsplit(model.pop("baseUrl"))
                host, secure = url.netloc.rpartition("@")[2], url.scheme == "https"
                model["hostOverride"] = host if url.port else f"{host}:{443 if secure else 80}"
                if "pathOverride" not in model:
                    model["pathPrefix"] = url.path
                if secure:
                    model["policies"] = {"backendTLS": {}} | (model.get("policies") or {})
        return data

    def _mapped(self) -> Any:
        data, real = _without_aliases(self.data), self._ports.actual
        for process, key, port in _own_pages(data):
            process[key] = f"{LOOPBACK}:{real.get(port, port)}"
        for _, tracing in sections(data, "config.tracing"):
            _map(tracing, "otlpEndpoint", self._ports.rewrite_backend)
        for place, model in _in_routes(data, "backends.*.ai"):
            if "baseUrl" in model:  # It may name any machine, so only the launcher may set it.
                raise InvalidConfig([((*place, "baseUrl"), "unknown field `baseUrl`; use `hostOverride`")])
            url = self._variables.get("LAB_MODEL_URL")
            if url and _names(model.get("hostOverride"), "model"):
                model["baseUrl"] = url
        of_the_agent = [
            (route, backend)
            for _, route in sections(data, *_ROUTES)
            for _, backend in sections(route, "backends.*")
            if _names(backend.get("host"), "agent")
        ]
        for section, key in _backends(data):
            _map(section, key, self._ports.rewrite_backend)
        for route, backend in of_the_agent:
            if self._agent:
                self._agent.take_over(route, backend)
        for place, cors in every_section(data):
            if place[-1:] == ("cors",):
                _map(cors, "allowOrigins", self._ports.rewrite)
        targets = [target for target, _ in _backends(data) if target.get("port") not in [*self._ports.theirs]]
        for section in (*(listener for _, listener in sections(data, *_LISTENERS)), *targets):
            if _is_port(port := section.get("port", 0)):
                section["port"] = real.get(port, port)
        return data

    def explain(self, notes: list[Note], omitted: int = 0) -> list[str]:
        """One message for each note, with the line and the ports as they were written."""
        shown, omitted = notes[:MAX_NOTES], omitted + len(notes[MAX_NOTES:])
        lines = lines_of(self._text, [place for place, _ in shown]) if shown else []
        written = {str(real): port for port, real in self._ports.actual.items()}
        messages = []
        for line, (place, note) in sorted(zip(lines, shown, strict=True), key=lambda pair: pair[0]):
            note = re.sub(r"(?<=\bport )\d+", lambda found: str(written.get(found[0], found[0])), note)
            where = f", line {line}: {_dotted(place)}" if place else ""
            messages.append(f"{self._source}{where}: {note}.")
        if omitted:
            messages.append(f"{self._source}: and {omitted} more.")
        return [hide_secrets(message, self._variables) for message in messages]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except InvalidConfig as invalid:
            raise ConfigError("\n".join(self.explain(invalid.notes, invalid.omitted))) from None


def backend_addresses(data: Any) -> list[str]:
    return list(dict.fromkeys(str(section[key]) for section, key in _backends(data) if section.get(key)))


def check_config(config: str | Path, variables: Mapping[str, str]) -> list[str]:
    """A config's warnings, found without starting a gateway. Raises ConfigError for a bad one."""
    from stack.gateway.config import load  # It is slow to import, and starting a stack does not need it.

    written = WrittenConfig(config, variables, Ports(free=False))
    with written.explaining():
        return written.explain(load(written.render()).warnings)


class _Dumper(yaml.CSafeDumper):
    """Quotes all text, so that YAML 1.1 and 1.2 read it in the same way."""


_Dumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"'))


def as_yaml(data: Any) -> str:
    # agentgateway would expand a `$` again, but it does not see one that is written as an escape.
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=-1).replace("$", r"\x24")


def _backends(data: Any) -> Iterator[tuple[dict[str, Any], str]]:
    for path, key in _BACKENDS.items():
        yield from ((section, key) for _, section in _in_routes(data, path))
    for path, key in _OTHER_BACKENDS.items():
        yield from ((section, key) for _, section in sections(data, path))


def _map(section: dict[str, Any], key: str, rewrite: Callable[[str], str]) -> None:
    def mapped(value: object) -> object:
        return rewrite(value) if isinstance(value, str) else value

    if (value := section.get(key)) is not None:
        section[key] = list(map(mapped, value)) if isinstance(value, list) else mapped(value)


def _names(address: object, listener: str) -> bool:
    return str(address).lower() in (f"{host}:{COURSE_PORTS[listener]}" for host in ("localhost", LOOPBACK))


def _in_routes(data: Any, path: str) -> Found:
    return sections(data, *(f"{route}.{path}" for route in _ROUTES))


def _own_pages(data: Any) -> Iterator[tuple[dict[str, Any], str, int]]:
    for _, process in sections(data, "config"):
        for key in _OWN_PAGES:
            if (found := _OWN_ADDRESS.fullmatch(str(process[key]))) and _is_port(int(found[1])):
                yield process, key, int(found[1])


def _is_port(value: object) -> bool:
    return type(value) is int and 0 < value < 2**16


def _without_aliases(value: Any) -> Any:
    """A copy that shares nothing, so that a section with an anchor is not mapped twice."""
    if isinstance(value, dict):
        return {key: _without_aliases(inner) for key, inner in value.items()}
    return list(map(_without_aliases, value)) if isinstance(value, list) else value


def _dotted(place: Place) -> str:
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return steps.removeprefix(".")
