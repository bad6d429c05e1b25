"""A small A2A server whose every reply a test can replace."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from labkit.wire.a2a import CARD_PATH

STREAM = {"Content-Type": "text/event-stream"}


def ids(report):
    return {each.id for each in report.findings}


def evidence(report, name):
    return next(each.evidence for each in report.findings if each.id == name)


def task(state, timestamp=None):
    return {
        "id": "t-1",
        "contextId": "c-1",
        "status": {"state": f"TASK_STATE_{state}", "timestamp": timestamp},
    }


def result(content):
    return {"jsonrpc": "2.0", "id": 1, "result": content}


def error(code):
    return {"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": "No."}}


def event(state, timestamp=None):
    return f"data: {json.dumps(result({'task': task(state, timestamp)}))}\n\n".encode()


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: dict

    @property
    def call(self):
        return self.body.get("method")


class FakeAgent:
    """`override(request)` may return (status, headers, body). A body is JSON, bytes or chunks."""

    def __init__(self, url):
        self.url, self.requests, self.card_path = url, [], CARD_PATH
        self.override = lambda request: None
        self.closing = threading.Event()
        self.card = {
            "name": "FakeAgent", "description": "Does as it is told.", "version": "1", "capabilities": {},
            "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
            "skills": [{"id": "obey", "name": "Obey", "description": "Obeys.", "tags": ["test"]}],
        }  # fmt: skip
        self.advertise(f"{url}/rpc")

    def advertise(self, *urls, binding="JSONRPC"):
        self.card["supportedInterfaces"] = [
            {"url": url, "protocolBinding": binding, "protocolVersion": "1.0"} for url in urls
        ]

    def on(self, **replies):
        """Replies by JSON-RPC method. Each is a whole reply, or a function that returns one."""

        def override(request):
            reply = replies.get(request.call)
            return reply(request) if callable(reply) else reply

        self.override = override

    def answer(self, request):
        self.requests.append(request)
        if reply := self.override(request):
            return reply
        if (request.method, request.path) == ("GET", self.card_path):
            return 200, {}, self.card
        if request.method != "POST":
            return 404, {}, b"Not found"
        if request.headers["Content-Type"] != "application/json":
            return 415, {}, b"Send JSON"
        if request.call == "SendMessage":
            quick = request.body["params"]["configuration"]["returnImmediately"]
            return 200, {}, result({"task": task("WORKING" if quick else "COMPLETED")})
        return 200, {}, result(task("CANCELED")) if request.call == "CancelTask" else error(-32001)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        status, headers, content = self.server.fake_agent.answer(
            Request(self.command, self.path, self.headers, body)
        )
        content = json.dumps(content).encode() if isinstance(content, dict | list) else content
        with suppress(OSError):  # The probe hangs up on what it will not read.
            if status:  # Otherwise the content is the whole reply, with its head.
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    do_POST = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fake_agent = FakeAgent(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server.fake_agent
        finally:
            server.fake_agent.closing.set()
            server.shutdown()
