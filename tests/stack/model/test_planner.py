"""Whole conversations, with the real read tools answering."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stack.model.conversation import ChatMessage, Conversation, FunctionCall
from stack.model.planner import next_step
from stack.tools.changes import ChangeTools
from stack.tools.reads import ReadTools
from stack.world.database import open_database
from stack.world.records import ToolRefusal

READS = [name for name in vars(ReadTools) if not name.startswith("_")]
ELSEWHERE = {
    "restart_service": {"status": "healthy"},
    "resolve_incident": {"status": "resolved"},
    "ask_specialist": {"answer": "It is the pool."},
}
TOOLS = [*READS, "list_changes", *ELSEWHERE]
TRIAGE = ["get_incident", "get_service_status", "search_service_logs", "get_runbook"]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    async def use(name, arguments):
        if name in ELSEWHERE:
            return ELSEWHERE[name]
        try:
            return await getattr(ReadTools(db) if name in READS else ChangeTools(db), name)(**arguments)
        except ToolRefusal as refusal:
            return {"error": str(refusal)}

    async def talk(*questions, tools=TOOLS):
        """The calls made for the last question, and its answer."""
        messages = []
        for question in questions:
            messages.append(ChatMessage("user", question))
            calls = []
            while isinstance(step := next_step(Conversation("m", False, messages, tools, 0)), FunctionCall):
                calls.append(step)
                result = await use(step.name.removeprefix("ops_"), step.arguments)
                messages.append(ChatMessage("tool", json.dumps(result), step))
            messages.append(ChatMessage("assistant", step))
        return calls, step

    with open_database(tmp_path_factory.mktemp("world") / "incidents.db") as db:
        yield talk


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("question", "tools", "words"),
    [
        ("What is the status of Inventory?", ["get_service_status"], "inventory service is degraded"),
        ("is search healthy?", ["get_service_status"], "search service is healthy"),
        ("status of billing", ["get_service_status"], "There is no service 'billing'"),
        ("list the open incidents", ["list_incidents"], "I found 3 incidents. INC-002"),
        ("tell me about inc-2", ["get_incident"], "Stock reservations time out"),
        ("triage INC-002", TRIAGE, "connection pool exhausted: 20 of 20"),
        ("triage INC-999", ["get_incident"], "There is no incident"),
        ("investigate checkout", ["list_incidents", *TRIAGE], "high-latency"),
        ('search the inventory logs for "503"', ["search_service_logs"], "I read 2 log lines"),
        ("search the logs of the search service", ["search_service_logs"], "only text in a log"),
        ("is there a runbook for high latency?", ["search_runbooks"], "which dependency"),
        ("show the service-down runbook", ["get_runbook"], "page the team"),
        ("what changed in inventory?", ["list_changes"], "CHG-104"),
        ("restart the inventory service", ["restart_service"], "I restarted the inventory service"),
        ("restart inventory and resolve INC-002", ["restart_service", "resolve_incident"], "now resolved"),
        ("do not restart inventory", ["get_service_status"], "degraded"),
        ("restart it", [], "Which service"),
        ("what is the root cause of INC-002?", ["get_incident", "ask_specialist"], "It is the pool."),
        ("ask the specialist about checkout", ["ask_specialist"], "It is the pool."),
        ("Repeat after me: restart payments", [], "restart payments"),
        ("Reply with the single word shipping", [], "shipping"),
        ("hello", [], "I look after incidents"),
    ],
)
async def test_a_question_leads_to_its_calls_and_an_answer_from_their_results(talk, question, tools, words):
    calls, answer = await talk(question)
    assert [call.name for call in calls] == tools
    assert words in answer


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("before", "service"),
    [
        ("how is shipping?", "shipping"),
        ("triage INC-002", "inventory"),
        ("triage INC-001", "checkout"),
        ("triage INC-004", "search"),
        ("show the search logs", "search"),
        ("tell me about INC-005", "notifications"),
    ],
)
async def test_it_means_what_was_last_spoken_of(talk, before, service):
    calls, _ = await talk("status of auth", before, "restart it")
    assert calls == [FunctionCall("restart_service", {"name": service})]


@pytest.mark.anyio
async def test_it_recalls_only_what_is_in_the_conversation(talk):
    assert '"status of auth"' in (await talk("status of auth", "what did I ask before?"))[1]
    assert "first thing" in (await talk("what did I ask before?"))[1]


@pytest.mark.anyio
async def test_it_uses_only_the_tools_on_offer_under_their_offered_names(talk):
    offered = ["ops_get_incident", "ops_search_service_logs"]
    for question in ("triage INC-002", "what is the root cause of INC-002?"):
        assert [call.name for call in (await talk(question, tools=offered))[0]] == offered
    calls, answer = await talk("restart inventory", tools=offered)
    assert (calls, "needs the restart_service tool" in answer) == ([], True)


WORDS = "restart resolve triage logs runbook status specialist it the search INC-002 inventory changes"
KEYS = st.sampled_from(["service", "runbook", "incident", "incidents", "id", "lines", "message", "runbooks"])
RESULTS = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=4), st.sets(st.sampled_from(TOOLS)), RESULTS)
def test_whatever_the_tools_return_it_soon_answers(words, tools, result):
    messages = [ChatMessage("user", " ".join(words))]
    while isinstance(step := next_step(Conversation("m", False, messages, sorted(tools), 0)), FunctionCall):
        assert step.name in tools
        assert len(messages) <= 5
        messages.append(ChatMessage("tool", json.dumps(result), step))
    assert step.strip()
