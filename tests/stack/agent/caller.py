"""A black-box A2A caller for the tests and the benchmark, written from the wire shapes alone."""

import json
import sqlite3
import ssl
import time
from contextlib import closing, contextmanager
from uuid import uuid4

import httpx

IDENTITY = "x-verified-subject"
VERIFIED = {"AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY, "AGENT_RETRY_BACKOFF_S": 0}
STATUS = "what is the status of inventory?"
RESTART = "restart the inventory service"
TIMEOUT_S = 60
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The default one is slow to make.


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message = error["code"], error["message"]


def client(base_url="", **headers):
    return httpx.Client(base_url=base_url, headers=headers, trust_env=False, timeout=TIMEOUT_S, verify=NO_TLS)


class Caller:
    """Speaks 1.0 JSON-RPC as `subject`."""

    def __init__(self, url, subject="ops-admin"):
        identity = {IDENTITY: subject} if subject else {}
        self.http = client(url, **{"A2A-Version": "1.0", "Connection": "close", **identity})

    def rpc(self, method, **params):
        return _result(self.http.post("/a2a/v1/invoke", json=envelope(method, **params)).json())

    @contextmanager
    def events(self, method, **params):
        with self.http.stream("POST", "/a2a/v1/invoke", json=envelope(method, **params)) as response:
            if "event-stream" not in response.headers["content-type"]:
                _result(json.loads(response.read()))
            yield (_result(event) for event in sse(response))

    def send(self, content, *, wait=True, **fields):
        configuration = {"returnImmediately": not wait}
        return self.rpc("SendMessage", message=message(content, **fields), configuration=configuration)[
            "task"
        ]

    def stream(self, content, **fields):
        return self.events("SendStreamingMessage", message=message(content, **fields))

    def decide(self, task, *, wait=True, **decision):
        return self.send(
            reply_to(task, **decision), wait=wait, taskId=task["id"], contextId=task["contextId"]
        )

    def get(self, task):
        return self.rpc("GetTask", id=task["id"])

    def cancel(self, task):
        return self.rpc("CancelTask", id=task["id"])

    def settled(self, task):
        wait_until(lambda: state(self.get(task)) not in ("SUBMITTED", "WORKING"))
        return self.get(task)


def envelope(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def message(content, **fields):
    part = {"text": content} if isinstance(content, str) else content
    return {"messageId": str(uuid4()), "role": "ROLE_USER", "parts": [part], **fields}


def reply_to(task, confirmed=True, rationale="The pool is exhausted.", **overrides):
    request = task["status"]["message"]["parts"][0]["data"]
    response = {"confirmed": confirmed, "payload": {"rationale": rationale}}
    data = {"id": request["id"], "name": request["name"], "response": response, **overrides}
    return {"data": data, "metadata": {"adk_type": "function_response"}}


def sse(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def answer(task):
    return "".join(part["text"] for artifact in task.get("artifacts", []) for part in artifact["parts"])


def failure(task):
    """The sentence and the metadata of a failed task."""
    assert state(task) == "FAILED", task
    return task["status"]["message"]["parts"][0]["text"], task["status"]["message"]["metadata"]


def tool_results(task):
    messages = [*task["history"], task["status"].get("message", {})]
    return [
        part["data"]["response"]
        for each in messages
        if each.get("role") == "ROLE_AGENT"
        for part in each["parts"]
        if part.get("metadata", {}).get("adk_type") == "function_response"
    ]


def rows(stack, query, *values):
    with closing(sqlite3.connect(stack.state / "incidents.db")) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query, values)]


def audit_rows(stack, task):
    return rows(stack, "SELECT * FROM audit_log WHERE session_id = ?", task["contextId"])


def restarts(stack, service="inventory"):
    return rows(stack, "SELECT restarts FROM services WHERE name = ?", service)[0]["restarts"]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)


def _result(reply):
    if "error" in reply:
        raise RpcError(reply["error"])
    return reply["result"]
