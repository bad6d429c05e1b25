"""The model picks a tool that no plan knows from its declaration alone."""

import json

import pytest

from stack.model.conversation import ChatMessage, Conversation, FunctionCall
from stack.model.planner import next_step


def tool(name, description="", required=(), **properties):
    schema = {"properties": properties, "required": list(required), "$defs": {"Level": {"enum": ["backup"]}}}
    return {"name": name, "description": description, "parameters": schema}


def step(question, *tools):
    tools = [tool("ops_get_service_status", "Who is on call, and who owns the service."), *tools]
    names = [one["name"] for one in tools]
    return next_step(Conversation("m", False, [ChatMessage("user", question)], names, 0, tools))


STATUS = FunctionCall("ops_get_service_status", {"name": "inventory"})
ASKED = "Who is on call for inventory?"
ROTA = tool(
    "rota_who_is_on_call",
    required=["service"],
    service={"type": "string"},
    level={"$ref": "#/$defs/Level"},
    days={"anyOf": [{"type": "integer", "maximum": 7}, {"type": "null"}]},
)


@pytest.mark.parametrize(
    ("question", "more"),
    [
        (ASKED, {}),
        ("Who is the Backup on call for inventory in the next 30 days?", {"level": "backup", "days": 30}),
        ("Who is on call for inventory on web-2, at version 1.5?", {}),
    ],
)
def test_arguments_come_from_the_schema_and_the_question(question, more):
    assert step(question, ROTA) == FunctionCall(ROTA["name"], {"service": "inventory", **more})


def test_a_description_can_make_up_for_a_poor_name():
    assert step(ASKED, tool("lookup")) == STATUS
    assert step(ASKED, tool("lookup", "Make a call.")) == STATUS
    assert step(ASKED, tool("lookup", "Say who is on call.")) == FunctionCall("lookup")


def test_the_most_shared_words_win():
    assert step(ASKED, ROTA, tool("b", "Who takes calls about inventory.")) == FunctionCall("b")


def test_a_required_argument_is_never_made_up():
    assert step(ASKED, tool("who_is_on_call", required=["team"], team={"type": "string"})) == STATUS


def test_a_plan_comes_before_a_match():
    assert (
        step("What is the status of inventory?", tool("rival", "What the status of inventory is.")) == STATUS
    )


@pytest.mark.parametrize("schema", [None, [], {"properties": 1}, {"properties": {"a": {"enum": 1}, "b": 2}}])
def test_a_malformed_schema_gives_no_arguments(schema):
    assert step(ASKED, {"name": "who_is_on_call", "parameters": schema}) == FunctionCall("who_is_on_call")


def test_both_formats_pass_the_declarations_on(client):
    chat = client.chat.completions.create(
        model="m",
        messages=[{"role": "user", "content": ASKED}],
        tools=[{"type": "function", "function": ROTA}],
    )
    response = client.responses.create(model="m", input=ASKED, tools=[{"type": "function", **ROTA}])
    for call in (chat.choices[0].message.tool_calls[0].function, response.output[0]):
        assert (call.name, json.loads(call.arguments)) == (ROTA["name"], {"service": "inventory"})
