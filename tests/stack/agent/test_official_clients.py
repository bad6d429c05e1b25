"""The official Python and JavaScript clients, through the gateway."""

from pathlib import Path

import httpx
import pytest
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.types import CancelTaskRequest, GetTaskRequest, SendMessageRequest, SubscribeToTaskRequest, TaskState
from a2a.utils.errors import TaskNotCancelableError
from google.protobuf.json_format import ParseDict

from stack.launcher import Stack
from tests.node_sdk import run_with_a2a_js
from tests.stack.agent.caller import NO_TLS, RESTART, STATUS, TIMEOUT_S, message

STATES = ["TASK_STATE_COMPLETED", "TASK_STATE_INPUT_REQUIRED", "TASK_STATE_CANCELED"]


@pytest.fixture(scope="module")
def governed():
    with Stack(["gateway", "agent", "tools", "model"], settings={"AGENT_A2A_STREAMING": True}) as stack:
        yield stack


def a2a_paths(stack, since):
    return {line["http.path"] for line in stack.access_log()[since:] if line.get("protocol") == "a2a"}


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("index", "path"), list(enumerate(["/", "/a2a/v1/invoke", "/a2a/v1/rest/message:stream"]))
)
async def test_the_python_client_uses_each_interface_in_the_version_it_names(governed, index, path):
    logged = len(governed.access_log())
    async with httpx.AsyncClient(trust_env=False, verify=NO_TLS, timeout=TIMEOUT_S) as http:
        card = await A2ACardResolver(http, governed.urls["gateway_a2a"]).get_agent_card()
        del card.supported_interfaces[index + 1 :], card.supported_interfaces[:index]
        bindings = [card.supported_interfaces[0].protocol_binding]

        async def send(text, streaming):
            config = ClientConfig(
                streaming=streaming, httpx_client=http, supported_protocol_bindings=bindings
            )
            client = await create_client(card, config)
            request = ParseDict({"message": message(text)}, SendMessageRequest())
            return client, [event async for event in client.send_message(request)]

        _, (sent,) = await send(STATUS, streaming=False)
        _, streamed = await send(STATUS, streaming=True)
        client, events = await send(RESTART, streaming=True)
        task_id = events[0].task.id
        (resubscribed,) = [event async for event in client.subscribe(SubscribeToTaskRequest(id=task_id))]
        cancelled = await client.cancel_task(CancelTaskRequest(id=task_id))
        assert await client.get_task(GetTaskRequest(id=task_id)) == cancelled
        with pytest.raises(TaskNotCancelableError):
            await client.cancel_task(CancelTaskRequest(id=task_id))

    assert "degraded" in sent.task.artifacts[0].parts[0].text
    assert streamed[-2].artifact_update.artifact.parts == sent.task.artifacts[0].parts
    assert [TaskState.Name(task.status.state) for task in (sent.task, resubscribed.task, cancelled)] == STATES
    assert path in a2a_paths(governed, logged)


def test_the_javascript_client_sends_streams_and_cancels(governed):
    logged = len(governed.access_log())
    source = Path(__file__).with_name("official_client.mjs").read_text()
    seen = run_with_a2a_js(source, governed.urls["gateway_a2a"], STATUS, RESTART)
    assert list(seen) == ["JSONRPC", "HTTP+JSON"]
    for result in seen.values():
        assert result["states"] == STATES and "degraded" in result["answer"]
    assert {"/a2a/v1/invoke", "/a2a/v1/rest/message:stream"} <= a2a_paths(governed, logged)
