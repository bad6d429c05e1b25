import json

import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

STATUS = {
    "name": "get_service_status",
    "description": "A service's health.",
    "parameters": {"type": "object"},
}
QUESTION = {"role": "user", "content": "what is the status of inventory?"}
FAILURE = json.dumps({"error": "the register is offline"})


def chat(client, stream, **request):
    if not stream:
        return client.chat.completions.create(model="any-name", **request)
    options = {"include_usage": True}
    with client.chat.completions.stream(model="any-name", stream_options=options, **request) as events:
        return events.get_final_completion()


def respond(client, stream, **request):
    if not stream:
        return client.responses.create(model="any-name", **request)
    with client.responses.stream(model="any-name", **request) as events:
        return events.get_final_response()


@pytest.mark.parametrize("stream", [False, True])
def test_a_chat_completion_calls_a_tool_and_answers_from_its_result(client, stream):
    tools = [{"type": "function", "function": STATUS}]
    first = chat(client, stream, messages=[QUESTION], tools=tools)
    (call,) = first.choices[0].message.tool_calls
    assert (first.model, first.choices[0].finish_reason) == ("any-name", "tool_calls")
    assert (call.function.name, call.function.arguments) == ("get_service_status", '{"name": "inventory"}')

    result = {"role": "tool", "tool_call_id": call.id, "content": FAILURE}
    second = chat(
        client, stream, messages=[QUESTION, first.choices[0].message.to_dict(), result], tools=tools
    )
    assert "the register is offline" in second.choices[0].message.content
    assert second.choices[0].finish_reason == "stop"
    assert second.usage.prompt_tokens > first.usage.prompt_tokens
    assert second.usage.total_tokens == second.usage.prompt_tokens + second.usage.completion_tokens


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_calls_a_tool_and_answers_from_its_result(client, stream):
    tools = [{"type": "function", **STATUS}]
    first = respond(client, stream, input=QUESTION["content"], tools=tools)
    (call,) = first.output
    assert (first.model, call.name, call.arguments) == (
        "any-name",
        "get_service_status",
        '{"name": "inventory"}',
    )

    made = {"type": "function_call", "call_id": call.call_id, "name": call.name, "arguments": call.arguments}
    result = {"type": "function_call_output", "call_id": call.call_id, "output": FAILURE}
    second = respond(client, stream, input=[QUESTION, made, result], tools=tools)
    assert "the register is offline" in second.output_text
    assert second.usage.input_tokens > first.usage.input_tokens


@pytest.mark.parametrize("with_tools", [False, True])
@pytest.mark.parametrize(
    ("path", "history", "tool", "whole", "event"),
    [
        ("chat/completions", "messages", {"function": STATUS}, ChatCompletion, ChatCompletionChunk),
        ("responses", "input", STATUS | {"strict": False}, Response, ResponseStreamEvent),
    ],
)
def test_replies_have_every_field_that_the_openai_types_require(
    http, path, history, tool, whole, event, with_tools
):
    body = {"model": "m", history: [QUESTION], "tools": [{"type": "function", **tool}] if with_tools else []}
    whole.model_validate(http.post(f"/v1/{path}", json=body).json())
    lines = http.post(f"/v1/{path}", json=body | {"stream": True}).text.splitlines()
    events = [line.removeprefix("data: ") for line in lines if line.startswith("data: {")]
    assert len([*map(TypeAdapter(event).validate_json, events)]) > 3


def test_a_stream_carries_usage_only_on_request_and_ends_with_done(http):
    text = http.post("/v1/chat/completions", json={"model": "m", "messages": [QUESTION], "stream": True}).text
    assert "usage" not in text
    assert text.endswith("data: [DONE]\n\n")


def test_the_same_request_gets_the_same_reply(client):
    first, second = (chat(client, False, messages=[QUESTION]) for _ in range(2))
    assert (first.id, first.choices, first.usage) == (second.id, second.choices, second.usage)


def test_it_lists_its_model(client):
    assert [model.id for model in client.models.list()] == ["lab-model"]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("chat/completions", "{", "Invalid JSON"),
        ("chat/completions", "[" * 5000, "Invalid JSON"),
        ("chat/completions", '{"messages": [{"role": "user"}]}', "model"),
        ("chat/completions", '{"model": "m", "messages": []}', "messages"),
        ("chat/completions", '{"model": "m", "messages": [{"role": "robot"}]}', "messages.0.role"),
        ("chat/completions", '{"model": "m", "messages": [{"role": "tool", "tool_call_id": "x"}]}', "'x'"),
        ("responses", '{"model": "m", "input": 7}', "input"),
        ("responses", '{"model": "m", "input": "hi", "previous_response_id": "r"}', "stores no responses"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_request_is_a_400_that_names_the_cause(http, path, body, cause):
    response = http.post(f"/v1/{path}", content=body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]


def test_a_traced_call_leaves_a_span_under_its_caller(http, model_stack):
    parent = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"}
    usage = http.post("/v1/responses", json={"model": "m", "input": "hi"}, headers=parent).json()["usage"]
    (span,) = map(json.loads, (model_stack.state / "spans" / "model.jsonl").read_text().splitlines())
    assert (span["name"], span["trace_id"], span["parent_id"]) == ("chat m", "a" * 32, "b" * 16)
    assert span["attributes"]["gen_ai.usage.output_tokens"] == usage["output_tokens"]
