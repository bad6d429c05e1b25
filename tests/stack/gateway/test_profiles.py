"""The official clients, through each shipped profile, to the real agent, tools and model."""

import ssl

import httpx
import httpx2
import openai
import pytest
from a2a.client import ClientConfig, create_client
from a2a.types import Message, Part, Role, SendMessageRequest, TaskState
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from stack.launcher import Stack
from stack.profiles import PROFILES
from tests.stack.gateway.backend import TIMEOUT_S
from tests.stack.gateway.bench import bearer

pytestmark = pytest.mark.anyio
QUESTION = "What is the status of the inventory service?"


@pytest.fixture(scope="module", params=PROFILES)
def stack(request):
    with Stack(["gateway", "agent", "tools", "model"], profile=request.param) as running:
        yield running


def options(stack, subject=None):
    headers = bearer(stack.token(subject)) if subject and stack.profile == "secured" else {}
    trust = ssl.create_default_context(cafile=stack.credentials.ca)
    return {"verify": trust, "headers": headers, "trust_env": False, "timeout": TIMEOUT_S}


@pytest.mark.parametrize("streaming", [False, True])
async def test_the_a2a_client_completes_a_task_without_leaving_the_gateway(stack, streaming):
    before = len(stack.access_log())
    async with httpx.AsyncClient(**options(stack, "ops-admin")) as http:
        client = await create_client(
            stack.urls["gateway_a2a"], ClientConfig(streaming=streaming, httpx_client=http)
        )
        message = Message(message_id=f"m-{streaming}", role=Role.ROLE_USER, parts=[Part(text=QUESTION)])
        events = [event async for event in client.send_message(SendMessageRequest(message=message))]
    last = events[-1].status_update if streaming else events[-1].task
    assert last.status.state == TaskState.TASK_STATE_COMPLETED
    calls = [line for line in stack.access_log()[before:] if line["http.method"] == "POST"]
    assert {line["protocol"] for line in calls} >= {"mcp", "llm"}
    assert len({line["trace.id"] for line in calls}) == 1


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28", "auto"])
@pytest.mark.parametrize(("subject", "secured_count"), [("ops-admin", 6), ("ops-viewer", 2)])
async def test_the_mcp_client_sees_its_own_tools(stack, mode, subject, secured_count):
    async with httpx2.AsyncClient(**options(stack, subject)) as http:
        transport = streamable_http_client(f"{stack.urls['gateway_mcp']}/mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            assert len((await client.list_tools()).tools) == (
                secured_count if stack.profile == "secured" else 6
            )
            assert not (await client.call_tool("list_incidents", {})).is_error
            assert (client.protocol_version == "2026-07-28") == (mode != "legacy")


async def test_the_openai_client_uses_both_apis_whole_and_streamed(stack):
    http = openai.DefaultHttpxClient(**options(stack))
    with openai.OpenAI(
        base_url=f"{stack.urls['gateway_llm']}/v1", api_key=stack.credentials.api_key, http_client=http
    ) as client:
        chat = {"model": "any", "messages": [{"role": "user", "content": QUESTION}]}
        whole = client.chat.completions.create(**chat)
        pieces = [
            chunk.choices[0].delta.content
            for chunk in client.chat.completions.create(**chat, stream=True)
            if chunk.choices
        ]
        assert whole.model == "lab-model"
        assert "".join(filter(None, pieces)) == whole.choices[0].message.content != ""
        answer = client.responses.create(model="any", input=QUESTION)
        *_, done = client.responses.create(model="any", input=QUESTION, stream=True)
        assert done.response.output_text == answer.output_text != ""
        assert client.models.list().data


@pytest.mark.parametrize("listener", ["gateway_a2a", "gateway_mcp", "gateway_llm"])
async def test_only_the_secured_profile_refuses_an_anonymous_caller(stack, listener):
    status = httpx.post(stack.urls[listener], json={}, **options(stack)).status_code
    assert (status == 401) == stack.urls[listener].startswith("https") == (stack.profile == "secured")
