"""A loopback server with prepared replies, for checks that need what no real service would send."""

import json
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from stack.support.ports import LOOPBACK, bind

CALL_ID = "$id"  # In a reply, this JSON string becomes the id of the JSON-RPC call that it answers.


@dataclass(frozen=True)
class StubResponse:
    body: str
    content_type: str = "application/json"
    status: int = 200
    dropped: bool = False  # Whether the connection closes while more of the body is still promised.
    reset: bool = False  # Whether the connection ends with a TCP reset.


class StubServer(ThreadingHTTPServer):
    """Answers every GET and POST with `reply`."""

    reply = StubResponse("{}")

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.server_address[1]}"

    def shutdown_request(self, request: Any) -> None:
        if self.reply.reset:  # Closing a socket whose linger time is zero sends a reset.
            request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            request.close()
        else:
            super().shutdown_request(request)

    def handle_error(self, request: object, client_address: object) -> None:
        """A caller that hangs up early is no fault of the server's, and should print nothing."""


class _Handler(BaseHTTPRequestHandler):
    server: StubServer

    def do_GET(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply, call_id = self.server.reply, None
        with suppress(ValueError, LookupError, TypeError):
            call_id = json.loads(request)["id"]
        body = reply.body.replace(json.dumps(CALL_ID), json.dumps(call_id)).encode()
        self.send_response_only(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(body) + 1 if reply.dropped else len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def stub_server() -> Iterator[StubServer]:
    with StubServer((LOOPBACK, 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def closed_port() -> Iterator[str]:
    """A `host:port` that refuses connections, and that no other program can take meanwhile."""
    with bind(0, listening=False) as held:
        yield f"{LOOPBACK}:{held.getsockname()[1]}"
