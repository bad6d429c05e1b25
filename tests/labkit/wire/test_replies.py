import json

import httpx
import pytest

from labkit.labs import capstone
from labkit.wire.replies import accepted, state_in, status_line, summary, task_in

TASK = {"kind": "task", "id": "t", "status": {"state": "submitted"}}
DONE = {"kind": "status-update", "taskId": "t", "status": {"state": "completed"}}
ANSWERED = TASK | {"status": {"state": "completed"}, "artifacts": [{"parts": [{"text": "Yes."}]}]}


def stream(*results):
    body = "".join(f"data: {json.dumps({'result': result})}\n\n" for result in results)
    return httpx.Response(200, content=body, headers={"Content-Type": "text/event-stream"})


@pytest.mark.parametrize(
    ("reply", "is_accepted", "state", "line"),
    [
        (httpx.Response(200, json={"result": ANSWERED}), True, "completed", "completed: Yes."),
        (stream(TASK, DONE), True, "completed", "completed"),
        (stream(), False, None, "HTTP 200"),
        (httpx.Response(200, json={"error": {"code": -1, "message": "No."}}), False, None, "error -1: No."),
        (httpx.Response(200, json={"result": {"tasks": []}}), True, None, '{"result":{"tasks":[]}}'),
        (httpx.Response(429, text="Too many."), False, None, "HTTP 429 Too many."),
    ],
)
def test_each_kind_of_reply_is_read(reply, is_accepted, state, line):
    assert (accepted(reply), state_in(reply), summary(reply)) == (is_accepted, state, line)
    assert capstone.told(reply) == line


@pytest.mark.parametrize("body", ["<html>", "[]", "null", '{"result": 1}', '{"error": "No."}'])
def test_a_malformed_reply_is_shown_as_it_is(body):
    reply = httpx.Response(200, text=body)
    assert (accepted(reply), task_in(reply), summary(reply)) == (False, None, f"HTTP 200 {body}")


def test_the_task_of_a_stream_keeps_its_id():
    assert task_in(stream(TASK, DONE))["id"] == "t"


def test_a_status_line_has_the_body_of_a_failure_only():
    replies = [httpx.Response(status, text="Body.") for status in (200, 401)]
    assert list(map(status_line, replies)) == ["HTTP 200", "HTTP 401 Body."]
