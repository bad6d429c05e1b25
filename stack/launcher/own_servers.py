"""A user's own agent and servers, which the launcher never replaces with the lab's."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from stack.launcher.catalog import COURSE_PORTS
from stack.launcher.reservations import held_by_a_stack
from stack.support.errors import StackError
from stack.support.ports import LOOPBACK

CONNECT_TIMEOUT_S = 0.02  # Loopback accepts at once. Windows takes seconds to refuse.
_CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")


@dataclass(frozen=True)
class OwnAgent:
    host: str
    port: int
    path: str
    has_tls: bool

    @classmethod
    def at(cls, url: str) -> "OwnAgent":
        """`url` is the agent's base URL, or its card's."""
        with suppress(ValueError):
            parts = urlsplit(url.strip())
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                if parts.username or parts.query:
                    raise StackError("Give the agent's URL with no password or query. See `backendAuth`.")
                path = parts.path.rstrip("/").removesuffix(_CARD_PATHS[0]).removesuffix(_CARD_PATHS[1])
                # An agent that listens on every interface prints 0.0.0.0 as its address.
                host = LOOPBACK if parts.hostname == "0.0.0.0" else parts.hostname
                has_tls = parts.scheme == "https"
                return cls(host, parts.port or (443 if has_tls else 80), path, has_tls)
        raise StackError(f"The agent's URL {url} is not an http or https URL, such as http://localhost:9999.")

    @property
    def is_local(self) -> bool:
        return self.host in ("localhost", LOOPBACK)

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{'https' if self.has_tls else 'http'}://{self.address}{self.path}"

    def take_over(self, route: dict[str, Any], backend: dict[str, Any]) -> None:
        """Point a route of the lab's agent at this one."""
        backend["host"] = self.address
        added: dict[str, Any] = {"backendTLS": {}} if self.has_tls else {}
        if self.path and not route.get("matches"):
            # A rewritten card keeps the agent's own path, so that path must lead there as well as the root.
            route["matches"] = [{"path": {"pathPrefix": prefix}} for prefix in (self.path, "/")]
            added["urlRewrite"] = {"path": {"prefix": self.path}}
        if added and isinstance(policies := route.get("policies") or {}, dict):
            route["policies"] = added | policies


def ports_of_other_programs() -> set[int]:
    """The course's ports at which something answers that is not a lab stack."""
    return {
        port for port in COURSE_PORTS.values() if not held_by_a_stack(port) and is_open("localhost", port)
    }


def is_open(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), CONNECT_TIMEOUT_S).close()
    except OSError:
        return False
    return True
