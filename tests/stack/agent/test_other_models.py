"""Replies that real OpenAI-compatible servers give and the fake model does not."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stack.agent.completions import CompletionAssembler, usage_metadata
from stack.protocols.chat_stream import CompletionChunk
from tests.stack.agent.caller import RpcError, answer, audit_rows, failure, state, tool_results
from tests.stack.gateway.backend import Backend


def completion(content=None, calls=(), finish="stop"):
    tool_calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    message = {"role": "assistant", "content": content, "tool_calls": tool_calls or None}
    return "application/json", json.dumps({"choices": [{"message": message, "finish_reason": finish}]})


@pytest.fixture
def model(stack):
    """A model server that plays back `replies` and keeps the `requests`."""

    class Playback(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(
                (self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            content_type, body = server.replies.pop(0)
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Playback) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1/"
        stack.restart("agent", AGENT_MODEL_URL=url, AGENT_MODEL_API_KEY="key-1", LAB_MODEL="small")
        yield server
        server.shutdown()


def test_several_calls_in_one_reply_run_in_order_and_each_write_is_asked_about(stack, admin, model):
    calls = [
        ("restart_service", '{"name": "auth"}'),
        ("get_incident", "{broken"),
        ("restart_service", '{"name": "shipping"}'),
        ("list_incidents", ""),
    ]
    model.replies = [completion(calls=calls), completion("Done.")]
    first = admin.send("fix everything")
    second = admin.decide(first)
    with pytest.raises(RpcError, match="waits for"):
        admin.decide(first)
    done = admin.decide(second, confirmed=False)
    assert answer(done) == "Done." and [row["target"] for row in audit_rows(stack, done)] == ["auth"]
    assert ["error" in result for result in tool_results(done)] == [False, True, True, False]
    _, _, asked, *results = model.requests[-1][1]["messages"]
    ids = [call["id"] for call in asked["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids and len(set(ids)) == 4


def test_the_key_the_name_and_the_trace_reach_the_model_and_missing_usage_is_estimated(admin, model):
    model.replies = [completion("Hello.")]
    admin.http.headers["traceparent"] = f"00-{'ab' * 16}-{'cd' * 8}-01"
    task = admin.send("hello")
    ((headers, request),) = model.requests
    assert (headers["Authorization"], request["model"]) == ("Bearer key-1", "small")
    assert headers["traceparent"].startswith(f"00-{'ab' * 16}-") and "cd" * 8 not in headers["traceparent"]
    assert state(task) == "COMPLETED" and task["metadata"]["usage"]["promptTokenCount"] > 100


def test_a_model_on_a_port_that_the_stack_maps_is_still_the_one_asked(stack, admin, model, monkeypatch):
    """Ollama's port is also the one that the course gives the fake model."""
    monkeypatch.setitem(stack.ports.actual, model.server_port, stack.ports.actual[11434])
    stack.restart("agent", AGENT_MODEL_URL=f"http://127.0.0.1:{model.server_port}/v1")
    model.replies = [completion("The real one.")]
    assert answer(admin.send("hello")) == "The real one."


def test_half_an_answer_is_no_answer(admin, model):
    chunk = 'data: {"choices": [{"delta": {"content": "It is"}}]}\n\n'
    model.replies = [
        completion("It is", finish="length"),
        completion(""),
        ("text/html", "<h1>Welcome</h1>"),
        ("text/event-stream", chunk),
        ("text/event-stream", chunk + 'data: {"error": {"message": "stack trace"}}\n\ndata: [DONE]\n\n'),
    ]
    while model.replies:
        task = admin.send("hello")
        assert failure(task)[1]["error"] == "model_reply_broken"
        assert "It is" not in str(task) and "stack trace" not in str(task)


def test_no_call_follows_a_stream_on_its_connection(stack, admin):
    chunk = {"choices": [{"delta": {"content": "Hello."}, "finish_reason": "stop"}]}
    with Backend() as llama:
        llama.answer = lambda call: call.stream_like_llama_cpp(chunk, "[DONE]")
        url = f"http://127.0.0.1:{llama.server_port}/v1"
        stack.restart("agent", AGENT_MODEL_URL=url, AGENT_A2A_STREAMING=True, AGENT_MAX_RETRIES=0)
        assert [answer(admin.send("hello")) for _ in range(3)] == ["Hello."] * 3


def test_a_reply_is_bounded_by_size_however_it_is_sent(admin, model):
    def events(count, **delta):
        return "text/event-stream", f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n" * count

    words = "word " * 20_000
    model.replies = [
        completion(words * 11),
        events(11, content=words),
        events(11, tool_calls=[{"index": 0, "function": {"arguments": words}}]),
        ("text/event-stream", "data: " + words * 11),
    ]
    while model.replies:
        sentence, details = failure(admin.send("hello"))
        assert details["error"] == "model_reply_broken" and "over 1 MiB" in sentence
    model.replies = [completion(words * 10)]
    assert answer(admin.send("hello")).strip() == (words * 10).strip()


@given(
    st.lists(st.dictionaries(st.text(max_size=5), st.text(max_size=5)), max_size=3),
    st.integers(1, 9),
    st.booleans(),
)
def test_streamed_calls_come_out_whole_however_they_are_cut(arguments, size, indexed):
    assembler = CompletionAssembler()

    def send(index, **piece):
        call = {**piece, "index": index} if indexed else piece
        assembler.add(CompletionChunk(choices=[{"delta": {"tool_calls": [call]}}]))

    for index, text in enumerate(map(json.dumps, arguments)):
        send(index, id=f"call_{index}", function={"name": "tool"})
        for start in range(0, len(text), size):
            send(index, function={"arguments": text[start : start + size]})
    assembler.add(CompletionChunk(choices=[{"delta": {}, "finish_reason": "tool_calls"}]))
    assembler.add(CompletionChunk(choices=[], usage={"prompt_tokens": 5, "completion_tokens": 2}))
    reply = assembler.reply(request_bytes=0)
    assert [(call.id, call.args) for call in reply.calls] == [
        (f"call_{n}", each) for n, each in enumerate(arguments)
    ]
    assert usage_metadata(reply.usage)["totalTokenCount"] == 7
