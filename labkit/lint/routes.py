"""Turns each of agentgateway's layouts into one list: every way from a listener to a backend."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from labkit.lint.document import Node, Unreadable

MAX_STEPS = 20_000
MAX_DELEGATIONS = 32
MAX_EXPANDED_SIZE = 10 * 2**20  # With each inherited policy written out on every route.
NOTHING = Node(None)
_ADDED_TOGETHER = ("authorization", "mcpAuthorization")


class Listener(NamedTuple):
    node: Node
    name: str
    policies: Node = NOTHING
    is_internal: bool = False  # It opens no port.


class Rule(NamedTuple):
    effect: str  # allow, deny or require
    node: Node


@dataclass(frozen=True)
class Route:
    listener: Listener
    chain: tuple[Node, ...]  # The routes that delegate to this one, and then itself.
    kind: str  # host, mcp, ai, llm, ui, or none for a route that answers by itself
    backend: Node  # For `ai` this is one provider, and for `llm` one model.
    # The sections that hold policies, for the listener's, the route's and the backend's stage.
    # Every stage runs. Within a stage, a later section's policy replaces an earlier one's.
    stages: tuple[list[Node], ...]

    @property
    def node(self) -> Node:
        return self.chain[-1]

    def policies(self, name: str) -> list[Node]:
        """The policies of this name that are in force, in the order in which they run."""
        found = []
        for stage in self._by_name:
            for policy in stage.get(name, []) if name in _ADDED_TOGETHER else stage.get(name, [])[-1:]:
                found += policy["conditional"].sections() or [policy]
        return found

    def rules(self, name: str) -> list[Rule]:
        return [rule for policy in self.policies(name) for rule in rules_of(policy)]

    @cached_property
    def _by_name(self) -> list[dict[str, list[Node]]]:
        stages: list[dict[str, list[Node]]] = [defaultdict(list) for _ in self.stages]
        for named, sections in zip(stages, self.stages, strict=True):
            for section in sections:
                for name, policy in section.entries().items():
                    if policy:  # agentgateway keeps these two in one slot.
                        named["jwtAuth" if name == "mcpAuthentication" else name].append(policy)
        return stages

    @property
    def is_a2a(self) -> bool:
        return bool(self.policies("a2a"))

    @property
    def is_model(self) -> bool:
        return self.kind in ("ai", "llm")

    @property
    def paths(self) -> list[str]:
        """The text of each path that it matches. A regex counts as its text."""
        paths = [match["path"] for match in self.node["matches"].sections()]
        return [(path["exact"] or path["pathPrefix"] or path["regex"]).text or "/" for path in paths] or ["/"]

    @cached_property
    def servers(self) -> set[str]:
        """Where it leads, in a form that is the same for two routes to one server."""
        backend = self.backend
        if self.kind == "mcp":
            ends = [
                target[way] for target in backend["targets"].sections() for way in ("mcp", "sse", "openapi")
            ]
            hosts = [f"{end['host'].text}:{end['port'].text}".rstrip(":") for end in ends]
        elif self.kind == "ai":
            hosts = [backend["hostOverride"].text]
        else:
            service = backend["service"]
            hosts = [
                backend["host"].text,
                f"{service['name'].text}:{service['port'].text}" if service else "",
            ]
        servers = (re.sub(r"^\w+://([^/]*).*", r"\1", host.lower()) for host in hosts if host)
        return {re.sub(r"^(127\.0\.0\.1|\[::1\])(?=:|$)", "localhost", server) for server in servers}


def rules_of(policy: Node) -> list[Rule]:
    return [
        next((Rule(key, rule[key]) for key in ("allow", "deny", "require") if rule[key]), Rule("allow", rule))
        for rule in policy.section()["rules"].items()
    ]


class Layout:
    def __init__(self, config: Node) -> None:
        self._config = config
        self._steps = count()
        self._size = 0
        self._backends = {backend["name"].text: backend for backend in config["backends"].sections()}
        self._groups = {group["name"].text: group for group in config["routeGroups"].sections()}
        self._targeted: dict[tuple[str, ...], list[Node]] = defaultdict(list)
        for policy in config["policies"].sections():
            self._targeted[self._target_of(policy)].append(policy["policy"])
        self._gateways: dict[str, list[Listener]] = {}
        for name, gateway in config["gateways"].entries().items():
            nodes = enumerate(gateway.section()["listeners"].sections())
            listeners = [Listener(node, f"{name}/{_name(node, 'listener', at)}", node) for at, node in nodes]
            self._gateways |= {listener.name: [listener] for listener in listeners}
            self._gateways[name] = listeners or [Listener(gateway, name, gateway)]

    def routes(self) -> Iterator[Route]:
        config = self._config
        for bind in config["binds"].sections():
            for at, node in enumerate(bind["listeners"].sections()):
                name, is_internal = _name(node, "listener", at), bind["mode"].text == "internal"
                listener = Listener(node, name, node["policies"], is_internal)
                for position, route in enumerate(node["routes"].sections()):
                    yield from self._follow(listener, (), [], route, position)
        positions: dict[str, Iterator[int]] = defaultdict(count)
        for route in config["routes"].sections():
            for listener in self._listeners_of(route):
                yield from self._follow(listener, (), [], route, next(positions[listener.name]))
        for kind in ("llm", "mcp", "ui"):
            if section := config[kind].section():
                for listener in self._listeners_of(section, kind):
                    for backend in section["models"].sections() if kind == "llm" else [section]:
                        own = [backend] if kind == "llm" else []
                        yield self._route(listener, (section,), [section["policies"]], kind, backend, own)

    def _target_of(self, policy: Node) -> tuple[str, ...]:
        """A `gateway` target names the whole process. Its `listenerName` names one of `gateways`."""
        target, phase = policy["target"], policy["phase"].text or "route"
        if gateway := target["gateway"]:
            name = gateway["gatewayName"]
            is_ours = name.is_variable or name.text == (self._config["config"]["gateway"].text or "default")
            return (
                ("listener", gateway["listenerName"].text, phase) if is_ours and not gateway["port"] else ()
            )
        if route := target["route"]:
            return ("route", route["namespace"].text, route["name"].text)
        return ("backend", target["backend"]["backend"]["name"].text)

    def _listeners_of(self, node: Node, kind: str = "") -> list[Listener]:
        found = []
        for name in (names := node["gateways"].one_or_more()):
            if name.text not in self._gateways and "$" not in name.text:
                raise Unreadable(name, "no gateway or listener has this name")
            found += self._gateways.get(name.text, [])
        if not (names or node["port"] or node["tls"]):
            found = self._gateways.get("default", [])
        return found or [Listener(node, kind)]

    def _follow(
        self, listener: Listener, parents: tuple[Node, ...], inherited: list[Node], node: Node, position: int
    ) -> Iterator[Route]:
        self._step(node)
        if node in parents:
            return
        if len(parents) > MAX_DELEGATIONS:
            raise Unreadable(node, f"route groups are nested more than {MAX_DELEGATIONS} deep")
        chain = (*parents, node)
        target = ("route", node["namespace"].text or "default", _name(node, "route", position))
        sections = [*inherited, *self._targeted[target], node["policies"]]
        if not (references := node["backends"].items()):
            yield self._route(listener, chain, sections, "none", NOTHING, [])
        for reference in references:
            if group := self._groups.get(reference["routeGroup"].text):
                for at, child in enumerate(group["routes"].sections()):
                    yield from self._follow(listener, chain, sections, child, at)
                continue
            backend, own = reference, [reference["policies"]]
            if name := reference["backend"].text.rpartition("/")[2]:
                backend = self._backends.get(name, reference)
                own = [*self._targeted["backend", name], backend["policies"], *own]
            if ai := backend["ai"]:
                grouped = [
                    each for group in ai["groups"].sections() for each in group["providers"].sections()
                ]
                for provider in grouped or [ai]:
                    yield self._route(listener, chain, sections, "ai", provider, [*own, provider["policies"]])
            else:
                kind = "mcp" if backend["mcp"] else "host"
                yield self._route(listener, chain, sections, kind, backend["mcp"] or backend, own)

    def _route(
        self,
        listener: Listener,
        chain: tuple[Node, ...],
        sections: list[Node],
        kind: str,
        backend: Node,
        own: list[Node],
    ) -> Route:
        def shared(phase: str) -> list[Node]:
            return [each for name in ("", listener.name) for each in self._targeted["listener", name, phase]]

        self._step(chain[-1])
        stages = ([*shared("gateway"), listener.policies], [*shared("route"), *sections], own)
        self._size += sum(len(repr(each.value)) for stage in (*stages, [backend]) for each in stage if each)
        if self._size > MAX_EXPANDED_SIZE:
            limit = f"{MAX_EXPANDED_SIZE // 2**20} MiB"
            raise Unreadable(chain[-1], f"the routes so far inherit more than {limit} of policies in all")
        return Route(listener, chain, kind, backend, stages)

    def _step(self, node: Node) -> None:
        """Groups that each name the next one twice would otherwise take for ever."""
        if next(self._steps) >= MAX_STEPS:
            raise Unreadable(
                node, f"over all listeners there are more than {MAX_STEPS:,} routes and backends"
            )


def _name(node: Node, kind: str, position: int) -> str:
    return node["name"].text or f"{kind}{position}"
