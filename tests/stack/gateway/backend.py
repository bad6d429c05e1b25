"""A backend that answers as each test tells it to, and remembers what it was sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TIMEOUT_S = 30


@dataclass
class ReceivedRequest:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.seen = ReceivedRequest(self.command, self.path, self.headers, self._body())
        if len(self.seen.body) < int(self.headers.get("content-length", 0)):
            return  # Cut short, and perhaps noticed only after the next test has begun.
        self.server.seen.append(self.seen)
        self.server.arrived.set()
        self.server.answer(self)

    do_POST = do_PUT = do_DELETE = do_OPTIONS = do_HEAD = do_GET

    def _body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def send(self, body=b"ok", status=200, headers=None):
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"content-type": "application/json", **(headers or {})}
        self._begin(status, {"content-length": len(body), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def begin_stream(self):
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})

    def chunk(self, data):
        """An empty one ends the stream."""
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def stream(self, *events):
        self.begin_stream()
        for event in events:
            self.chunk(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
        self.chunk(b"")

    def wait(self):
        self.server.go_on.wait(TIMEOUT_S)

    def stream_like_llama_cpp(self, *events):
        """It closes a stream's connection unannounced. Here that is always too late for the client to see."""
        self.stream(*events)
        self.rfile.read(1)
        self.hang_up()

    def hang_up(self):
        self.close_connection = True

    def _begin(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Backend(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Call)
        self.host = f"localhost:{self.server_port}"
        self.go_on = threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.go_on.set()
        self.go_on, self.arrived = threading.Event(), threading.Event()
        self.seen = []
        self.answer = Call.send

    def always(self, *arguments, **options):
        self.answer = lambda call: call.send(*arguments, **options)

    def __exit__(self, *_):
        self.go_on.set()
        self.shutdown()
        self.server_close()
