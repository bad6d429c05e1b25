"""The shop's health checker, which the learner's agent calls. A check decides when each of its tests ends."""

import json
import threading
import time
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from labkit.wire.a2a import Json

SHOP = {"checkout": "healthy", "inventory": "down", "payments": "slow", "shipping": "healthy"}
NEVER_S = 3600
Reply = tuple[int, Json]


@dataclass
class Sweep:
    services: list[str]
    pace_s: float  # How long one test takes.
    began: float = field(default_factory=time.monotonic)
    stopped: bool = False


class Checker(ThreadingHTTPServer):
    """It serves from a thread of its own, until `close`."""

    def __init__(self, pace_s: float = NEVER_S, port: int = 0, poll_s: float = 0.01) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.health, self.pace_s = dict(SHOP), pace_s
        self.old: dict[str, str] = {}  # Statuses that a look-up still gives, though a test finds another.
        self.sweeps: dict[str, Sweep] = {}
        self.fault = 0  # An HTTP status with which look-ups and stops fail.
        self._ended: set[str] = set()  # The services whose tests need no more time.
        self._changed, self._closed = threading.Condition(), False
        threading.Thread(target=self.serve_forever, args=(poll_s,), daemon=True).start()

    def reset(self, pace_s: float) -> None:
        """Forget the sweeps so far. From now on, each test takes `pace_s` seconds."""
        self.sweeps, self.pace_s = {}, pace_s

    def report(self) -> list[Json]:
        return [
            {"sweep of": ", ".join(sweep.services), "state": self._state_of(sweep)}
            for sweep in list(self.sweeps.values())
        ]

    def end_tests(self, *services: str) -> None:
        with self._changed:
            self._ended.update(services)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """An agent hangs up when its task is canceled. That should print nothing."""

    def answer(self, method: str, target: str, body: bytes) -> Reply:
        url = urlsplit(target)
        match method, [unquote(part) for part in url.path.strip("/").split("/")]:
            case ("GET", ["health"]) | ("DELETE", ["sweeps", _]) if self.fault:
                return self.fault, {"error": "The checker has a fault."}
            case "GET", ["health"]:
                return self._health_of(parse_qs(url.query).get("service", [""])[0])
            case "PUT", ["sweeps", name]:
                return self._start(name, body)
            case "GET", ["sweeps", name, service]:
                return self._result(name, service)
            case "DELETE", ["sweeps", name]:
                # A stop can overtake its start. The name is kept, so that the late start does nothing.
                self.sweeps.setdefault(name, Sweep([], NEVER_S)).stopped = True
                return 200, {"state": "stopped"}
        return 400, {"error": f"The checker has no {method} {url.path}."}

    def _health_of(self, service: str) -> Reply:
        if service not in self.health:
            return 404, {"error": "No such service."}
        return 200, {"status": self.old.get(service, self.health[service])}

    def _start(self, name: str, body: bytes) -> Reply:
        try:
            services = list(json.loads(body)["services"])
            known = bool(services) and set(services) <= self.health.keys()
        except (ValueError, LookupError, TypeError):
            return 400, {"error": 'Send {"services": [...]} as JSON.'}
        if not known:
            return 404, {"error": "No such service."}
        return 200, {"state": self._state_of(self.sweeps.setdefault(name, Sweep(services, self.pace_s)))}

    def _result(self, name: str, service: str) -> Reply:
        """A stopped sweep gives no more results, so whoever waits for one goes on waiting."""
        sweep = self.sweeps.get(name)
        if sweep is None or not (sweep.stopped or service in sweep.services):
            return 404, {"error": "No such sweep, or no such service in it."}
        with self._changed:
            while not self._closed and (left_s := self._time_left(sweep, service)) > 0:
                self._changed.wait(left_s)
        if self._closed:  # With a result, the agent would go on to its next call while it is being stopped.
            raise ConnectionAbortedError
        return 200, {"status": self.health[service]}

    def _time_left(self, sweep: Sweep, service: str) -> float:
        if sweep.stopped:
            return NEVER_S
        if service in self._ended:
            return 0
        return sweep.began + (sweep.services.index(service) + 1) * sweep.pace_s - time.monotonic()

    def _state_of(self, sweep: Sweep) -> str:
        if sweep.stopped:
            return "stopped"
        return "running" if self._time_left(sweep, sweep.services[-1]) > 0 else "finished"


class _Handler(BaseHTTPRequestHandler):
    server: Checker

    def do_GET(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.server.answer(self.command, self.path, request)
        body = json.dumps(reply).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


@cache
def shop_checker() -> Checker:
    """The notebook's checker. It lasts as long as the kernel."""
    return Checker(pace_s=1, poll_s=NEVER_S)
