import pytest

from labkit.wire import mcp
from labkit.wire.client import client_for
from stack.launcher import Stack

each_door = pytest.mark.parametrize(
    "door", ["tools", "gateway_mcp"]
)  # One answers in JSON, the other in SSE.


@pytest.fixture(scope="module")
def send():
    with Stack(["gateway", "tools"]) as stack, client_for(stack) as http:
        yield lambda door, *request: mcp.post(http, stack.urls[door], *request)


@each_door
def test_tools_are_listed(send, door):
    listed = send(door, mcp.list_tools())
    assert len(mcp.tool_names(listed)) == 6
    assert mcp.problem(listed) == ""


@each_door
def test_a_tool_may_have_an_argument_called_name(send, door):
    called = send(door, mcp.call_tool("get_service_status", name="inventory"))
    assert mcp.tool_result(called)["status"] == "degraded"
    assert mcp.problem(called) == ""


@each_door
@pytest.mark.parametrize(
    ("tool", "cause"),
    [("restart_service", "Unknown tool: restart_service"), ("get_service_status", "nowhere")],
)
def test_a_call_that_fails_has_a_problem_and_no_result(send, door, tool, cause):
    called = send(door, mcp.call_tool(tool, name="nowhere"))
    assert mcp.tool_result(called) is None
    assert cause in mcp.problem(called)


def test_a_refusal_that_is_not_json_rpc_is_read_too(send):
    refused = send("gateway_mcp", mcp.list_tools(), {"Accept": "text/html"})
    assert (mcp.reply(refused), mcp.tool_names(refused), mcp.tool_result(refused)) == ({}, [], None)
    assert "must accept" in mcp.problem(refused)
