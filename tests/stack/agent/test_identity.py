"""Who a caller is, and what belongs to them."""

import pytest

from tests.stack.agent.caller import IDENTITY, RESTART, Caller, RpcError, answer, client, envelope


@pytest.mark.parametrize(
    ("values", "status", "error"),
    [([], 401, "authenticated identity required"), ([b"a", b"a"], 400, "duplicate trusted identity header")]
    + [
        ([bad], 401, "authenticated identity required")
        for bad in (b"", b"two words", b"\xc3\xa9", b"a" * 256)
    ],
)
def test_a_request_needs_exactly_one_valid_identity(stack, values, status, error):
    headers = [(IDENTITY.encode(), value) for value in values]
    with client(stack.urls["agent"], **{"A2A-Version": "1.0"}) as http:
        for response in (
            http.post("/a2a/v1/invoke", json=envelope("ListTasks"), headers=headers),
            http.get("/a2a/v1/rest/tasks", headers=headers),
        ):
            assert (response.status_code, response.json()) == (status, {"error": error})


def test_another_caller_cannot_tell_that_a_task_exists(stack, admin, stalled_task):
    other = Caller(stack.urls["agent"], "ops-viewer")
    paused = admin.send(RESTART)
    for task in (paused, stalled_task()):
        for method in ("GetTask", "CancelTask", "SubscribeToTask"):
            with pytest.raises(RpcError) as refusal:
                other.rpc(method, id=task["id"])
            assert (refusal.value.code, refusal.value.message) == (-32001, "Task not found")
        assert other.http.get(f"/a2a/v1/rest/tasks/{task['id']}").status_code == 404
    with pytest.raises(RpcError, match="Task not found"):
        other.decide(paused)
    assert (
        other.rpc("ListTasks")["tasks"]
        == other.rpc("ListTasks", contextId=paused["contextId"])["tasks"]
        == []
    )
    assert admin.get(paused) == paused


def test_a_borrowed_context_id_brings_neither_memory_nor_spending(stack, admin):
    stack.restart("agent", AGENT_MAX_TOKENS_PER_SESSION=1)
    context = admin.send("repeat after me: the password is swordfish")["contextId"]
    task = Caller(stack.urls["agent"], "student-1").send("what did I ask before?", contextId=context)
    assert "first thing" in answer(task)
    assert "swordfish" not in str(stack.call("model", "calls")[-1]["messages"])
