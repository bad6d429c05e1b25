"""What the model is shown of a conversation."""

from hypothesis import given
from hypothesis import strategies as st

from stack.agent.parts import ToolCall
from stack.agent.sessions import assistant_message, prompt, tool_message
from tests.stack.agent.caller import RESTART, STATUS, state


@st.composite
def turns(draw):
    """A task's messages, cut off anywhere, from a model that gives every call the same id."""
    turn = [{"role": "user", "content": draw(st.uuids()).hex}]
    for width in draw(st.lists(st.integers(1, 3), max_size=3)):
        calls = [ToolCall("call", "tool", {})] * width
        turn += [assistant_message("", calls), *(tool_message(call, {}) for call in calls)]
    turn.append(assistant_message("done", []))
    return turn[: draw(st.integers(1, len(turn)))]


@given(st.lists(turns(), max_size=5), st.none() | st.integers(1, 20))
def test_a_prompt_is_always_one_that_a_model_server_accepts(earlier, limit):
    question = {"role": "user", "content": "now"}
    messages = prompt({"now": [question]} | {str(n): turn for n, turn in enumerate(earlier)}, "now", limit)
    assert messages[0]["role"] == "user" and messages[-1] == question
    owed = 0
    for message in messages:
        assert (owed > 0) == (message["role"] == "tool")
        owed += len(message.get("tool_calls", [])) - (message["role"] == "tool")
    answered = [turn[0] for turn in earlier if len(turn) > 1]
    kept = [message for message in messages[:-1] if message["role"] == "user"]
    assert kept == answered[len(answered) - len(kept) :]
    assert len(messages) <= limit if limit else kept == answered


def test_old_turns_are_dropped_to_fit(stack, admin):
    stack.restart("agent", AGENT_MAX_HISTORY_MESSAGES=3)
    for word in ("one", "two", "three"):
        admin.send(f"repeat after me: {word}", contextId="short-memory")
    sent = [message["content"] for message in stack.call("model", "calls")[-1]["messages"][1:]]
    assert sent == ["repeat after me: two", "two", "repeat after me: three"]


def test_a_paused_task_resumes_after_another_in_its_session(admin):
    paused = admin.send(RESTART)
    assert state(admin.send(STATUS, contextId=paused["contextId"])) == "COMPLETED"
    assert state(admin.decide(paused)) == "COMPLETED"


def test_a_message_that_the_model_refused_is_not_sent_again(stack, admin):
    stack.call("model", "script", behaviour="error", status=403, times=1)
    refused = admin.send("something that a guard rejects")
    assert state(refused) == "FAILED"
    admin.send("hello", contextId=refused["contextId"])
    assert [message["content"] for message in stack.call("model", "calls")[-1]["messages"][1:]] == ["hello"]
