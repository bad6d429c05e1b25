import pytest

from labkit.wire import mcp
from labkit.wire.client import client_for
from stack.launcher import Stack

# The tool server answers in JSON, and the gateway in SSE.
each_listener = pytest.mark.parametrize("listener", ["tools", "gateway_mcp"])


@pytest.fixture(scope="module")
def send():
    with Stack(["gateway", "tools"]) as stack, client_for(stack) as http:
        yield lambda listener, *request: mcp.post(http, stack.urls[listener], *request)


@each_listener
def test_tools_are_listed(send, listener):
    listed = send(listener, mcp.list_tools())
    assert len(mcp.tool_names(listed)) == 6
    assert mcp.problem(listed) == ""


@each_listener
def test_a_tool_may_have_an_argument_called_name(send, listener):
    called = send(listener, mcp.call_tool("get_service_status", name="inventory"))
    assert mcp.tool_result(called)["status"] == "degraded"
    assert mcp.problem(called) == ""


@each_listener
@pytest.mark.parametrize(
    ("tool", "cause"),
    [("restart_service", "Unknown tool: restart_service"), ("get_service_status", "nowhere")],
)
def test_a_call_that_fails_has_a_problem_and_no_result(send, listener, tool, cause):
    called = send(listener, mcp.call_tool(tool, name="nowhere"))
    assert mcp.tool_result(called) is None
    assert cause in mcp.problem(called)


def test_a_refusal_that_is_not_json_rpc_is_read_too(send):
    refused = send("gateway_mcp", mcp.list_tools(), {"Accept": "text/html"})
    assert (mcp.reply(refused), mcp.tool_names(refused), mcp.tool_result(refused)) == ({}, [], None)
    assert "must accept" in mcp.problem(refused)
