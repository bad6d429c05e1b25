import json
import subprocess
import sys

import httpx
import mcp
import pytest
from a2a.client import ClientConfig, create_client
from a2a.types import AgentCard, Message, Part, Role, SendMessageRequest, TaskState
from google.protobuf.json_format import MessageToDict, ParseDict
from hypothesis import given
from hypothesis import strategies as st

from stack.door import jsonrpc
from stack.launcher import Stack
from stack.protocols import cards
from stack.support.errors import StackError
from tests.stack.agent.caller import NO_TLS

CARD = "/.well-known/agent-card.json"
PUSH = {"url": "http://hook.invalid"}


@pytest.fixture(scope="module")
def running():
    with (
        Stack(["door"]) as stack,
        httpx.Client(base_url=stack.urls["door"], verify=NO_TLS, trust_env=False, timeout=30) as http,
    ):
        yield stack, http


@pytest.fixture
def stack(running):
    yield running[0]
    running[0].reset()


@pytest.fixture
def http(running):
    return running[1]


def send(text="severity-levels", *more_parts, **fields):
    return {
        "message": {"messageId": "m-1", "role": "ROLE_USER", "parts": [{"text": text}, *more_parts], **fields}
    }


def rpc(http, method, params, version=None):
    version = ("" if "/" in method else "1.0") if version is None else version
    body = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    return http.post("/", json=body, headers={"A2A-Version": version}).json()


@pytest.mark.anyio
@pytest.mark.parametrize(("interface", "mcp_mode"), [(0, "2026-07-28"), (1, "legacy")])
async def test_the_official_clients_and_rest_get_one_answer_for_every_skill(stack, http, interface, mcp_mode):
    card = http.get(CARD).json()
    card["supportedInterfaces"] = [card["supportedInterfaces"][interface]]
    async with (
        httpx.AsyncClient(verify=NO_TLS, trust_env=False, timeout=30) as transport,
        mcp.Client(f"{stack.urls['door']}/mcp", mode=mcp_mode) as tools,
    ):
        agent = await create_client(ParseDict(card, AgentCard()), ClientConfig(httpx_client=transport))
        ids = [skill["id"] for skill in card["skills"]]
        assert ids == [tool.name for tool in (await tools.list_tools()).tools]
        assert len(ids) == 3
        for skill in ids:
            message = Message(message_id="m-1", role=Role.ROLE_USER, parts=[Part(text=skill)])
            (event,) = [each async for each in agent.send_message(SendMessageRequest(message=message))]
            assert event.task.status.state == TaskState.TASK_STATE_COMPLETED
            by_a2a = MessageToDict(event.task.artifacts[0].parts[0].data)
            by_mcp = (await tools.call_tool(skill)).structured_content
            assert by_a2a == by_mcp == http.get(f"/capabilities/{skill}").json() != {}
        for name, arguments in [("nonsense", {}), ("incident-details", {}), (ids[0], {"level": 1})]:
            assert (await tools.call_tool(name, arguments)).is_error


def test_it_answers_the_same_after_a_restart_and_remembers_nothing(stack, http):
    first = rpc(http, "SendMessage", send())
    task = first["result"]["task"]
    assert rpc(http, "GetTask", {"id": task["id"]})["error"]["code"] == -32001
    assert rpc(http, "ListTasks", {})["result"]["tasks"] == []
    assert rpc(http, "SendMessage", send(messageId="m-2"))["result"]["task"]["id"] != task["id"]
    stack.restart("door")
    assert rpc(http, "SendMessage", send()) == first


def test_it_keeps_the_callers_context_and_forgives_spaces(http):
    task = rpc(http, "message/send", send(" severity-levels\r\n", role="user", contextId="c-1"))["result"]
    assert (task["kind"], task["contextId"], task["status"]) == ("task", "c-1", {"state": "completed"})


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("SendMessage", send("what are the severity levels?"), -32602),
        ("SendMessage", send("restart-everything"), -32602),
        ("SendMessage", send(""), -32602),
        ("SendMessage", send(parts=[]), -32602),
        ("SendMessage", send(messageId=""), -32602),
        ("SendMessage", None, -32602),
        ("SendMessage", send("incident-details"), -32004),
        ("message/send", send("severity-levels SEV1"), -32004),
        ("SendMessage", send("severity-levels", {"data": {"level": 1}}), -32004),
        ("SendMessage", send(parts=[{"data": {}}]), -32005),
        ("SendMessage", send(taskId="t-1"), -32001),
        ("SendMessage", send() | {"configuration": {"taskPushNotificationConfig": PUSH}}, -32003),
        ("message/send", send() | {"configuration": {"pushNotificationConfig": PUSH}}, -32003),
        ("SendStreamingMessage", send(), -32004),
        ("message/stream", send(), -32004),
        ("SubscribeToTask", {"id": "t-1"}, -32004),
        ("CreateTaskPushNotificationConfig", PUSH, -32003),
        ("tasks/pushNotificationConfig/set", PUSH, -32003),
        ("tasks/cancel", {"id": "t-1"}, -32001),
        ("GetExtendedAgentCard", {}, -32004),
        ("Ponder", {}, -32601),
    ],
)
def test_refusals_carry_the_specifications_code(http, method, params, code):
    reply = rpc(http, method, params)
    assert (reply["id"], reply["error"]["code"], "result" in reply) == (7, code, False)


@pytest.mark.parametrize(
    ("method", "version", "works"),
    [
        ("SendMessage", "1.0.1", True),
        ("SendMessage", "", False),
        ("SendMessage", "2.0", False),
        ("message/send", "0.3", True),
        ("message/send", "1.0", False),
    ],
)
def test_a_method_belongs_to_its_version(http, method, version, works):
    assert rpc(http, method, send(), version).get("error", {}).get("code") == (None if works else -32009)


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"{", 200, -32700),
        (b"\xff", 200, -32700),
        (b"[" * 9999, 200, -32700),
        (b"[]", 200, -32600),
        (b" " * 70_000, 413, -32600),
    ],
    ids=["cut", "not-utf-8", "deep", "batch", "large"],
)
def test_a_malformed_body_is_refused_and_the_door_goes_on(http, body, status, code):
    response = http.post("/", content=body)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert "result" in rpc(http, "SendMessage", send())


@given(
    st.sampled_from(["messageId", "role", "parts", "contextId", "taskId"]),
    st.recursive(
        st.none() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.fixed_dictionaries({"text": inner}),
        max_leaves=4,
    ),
)
def test_any_message_gets_a_result_or_an_error(field, value):
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": send(**{field: value})}
    reply = jsonrpc.reply(json.dumps(call).encode(), "1.0")
    assert ("result" in reply) != ("error" in reply)


@pytest.mark.parametrize(
    ("path", "status"), [("nonsense", 404), ("incident-details", 400), ("severity-levels?a=1", 400)]
)
def test_rest_refuses_the_same_things(http, path, status):
    assert http.get(f"/capabilities/{path}").status_code == status


def test_the_card_is_valid_unsigned_and_claims_nothing_more(http):
    card = http.get(CARD).json()
    assert cards.problems(card) == []
    assert "signatures" not in card
    assert not any(card["capabilities"].values())


def test_a_key_signs_the_card_for_its_public_address(stack, http, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(cards.new_key("door-1")), "utf-8-sig")
    stack.restart("door", DOOR_SIGNING_KEY=tmp_path / "key.json", DOOR_PUBLIC_URL="https://door.example/")
    card, keys = http.get(CARD).json(), http.get("/.well-known/jwks.json").json()
    assert {each["url"] for each in card["supportedInterfaces"]} == {"https://door.example/"}
    assert cards.signature_holds(card, keys)
    assert "d" not in keys["keys"][0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"DOOR_PUBLIC_URL": "door.example"}, r"supportedInterfaces\[0\]\.url"),
        ({"DOOR_IN_OPERATION": "False"}, "supportedInterfaces: Should list at least one"),
        ({"DOOR_IN_OPERATION": "perhaps"}, "true or false"),
        ({"DOOR_SIGNING_KEY": "no-such-file"}, "path of a JWK file"),
        ({"DOOR_SIGNING_KEY": __file__}, "is not JSON"),
    ],
)
def test_it_does_not_start_with_a_bad_card_or_setting(stack, settings, cause):
    with pytest.raises(StackError, match=cause):
        stack.restart("door", **settings)
    assert "door" not in stack.pids


def test_a_test_key_never_signs(stack, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(cards.new_key("test-1")))
    with pytest.raises(StackError, match="test keys never sign"):
        stack.restart("door", DOOR_SIGNING_KEY=tmp_path / "key.json")


def test_it_is_written_without_the_sdk():
    code = "import sys, stack.door.server; sys.exit('a2a' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
