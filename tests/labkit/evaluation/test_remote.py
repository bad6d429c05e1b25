"""`labkit eval --url`, against the official SDKs, our own stack and an agent whose replies a test writes."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from labkit.cli import app
from labkit.errors import LabError
from labkit.evaluation.cases import BUNDLED, parse_cases
from labkit.evaluation.fold import Result, Usage
from labkit.evaluation.harness import CaseResult
from labkit.evaluation.junit import junit_xml
from labkit.evaluation.remote import RemoteAgent
from labkit.evaluation.report import Report
from labkit.evaluation.scoring import Check
from labkit.probe.interfaces import choose_interfaces
from labkit.probe.target import connect
from labkit.wire.a2a import CONFIRMATION
from stack.launcher import Stack
from tests.labkit.probe import others
from tests.labkit.probe.fake_agent import STREAM, error, event, result, serving, task

HELLO = "- {id: hello, ask: Hi, expect: {answer_has: hello}}"
CALL = {"id": "1", "name": "refund", "args": {"order": "A-1"}}


@pytest.fixture
def agent():
    with serving() as fake_agent:
        yield fake_agent


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Runs the command. Gives its result, with the JSON that it wrote as `document`."""
    monkeypatch.chdir(tmp_path)

    def run(url, cases, *options):
        (tmp_path / "cases.yaml").write_text(cases, "utf-8")
        files = ["--cases", "cases.yaml", "--output", "out.json", "--junit", "out.xml"]
        done = CliRunner().invoke(app, ["eval", "--url", url, *files, *options], catch_exceptions=False)
        done.document = json.loads((tmp_path / "out.json").read_text())
        done.verdicts = [case["verdict"] for case in done.document["cases"]]
        return done

    return run


def said(*parts, name="m"):
    return {"messageId": name, "role": "ROLE_AGENT", "parts": list(parts)}


def adk(kind, **data):
    return {"data": data, "metadata": {"adk_type": kind}}


def in_state(state, *parts, **more):
    body = task(state) | more
    body["status"]["message"] = said(*parts, name=state) if parts else None
    return 200, {}, result({"task": body})


def answering(text="Hello.", **more):
    return in_state("COMPLETED", artifacts=[{"artifactId": "a", "parts": [{"text": text}]}], **more)


def in_turn(*replies):
    turns = cycle(replies)
    return lambda request: next(turns)


def sent(agent, method="SendMessage"):
    return [each.body["params"] for each in agent.requests if each.call == method]


@pytest.mark.parametrize("start", [others.python_agent, others.js_agent])
def test_every_interface_of_an_official_sdk_is_scored_streamed_or_not(start):
    (case,) = parse_cases(HELLO)
    with start() as url, connect(url) as target, ThreadPoolExecutor(8) as pool:
        found = RemoteAgent.find(partial(connect, url))
        assert str(found.interface) == "JSONRPC 1.0 at /rpc"
        assert str(RemoteAgent.find(found.connect, "rest").interface) == "HTTP+JSON 1.0 at /rest"
        unstreamed = type(found.card)(found.card.body | {"capabilities": {}}, target.url, target.url, False)
        agents = [
            RemoteAgent(found.connect, card, interface)
            for card in (found.card, unstreamed)
            for interface in choose_interfaces(target, card)[0]
        ]
        outcomes = list(pool.map(lambda agent: next(agent.evaluate([(case, 1)])), agents))
    assert [(each.passed, each.result.answer) for each in outcomes] == [(True, "Hello.")] * 8


def test_our_own_agent_passes_the_bundled_cases_through_the_secured_gateway(evaluate):
    with Stack(profile="secured") as stack:
        url, ca = stack.urls["gateway_a2a"], str(stack.credentials.ca)
        cases = BUNDLED.read_text().replace("eval-harness", "ops-admin")
        with pytest.raises(LabError, match="--token"):
            evaluate(url, HELLO, "--ca", ca)
        done = evaluate(url, cases, "--ca", ca, "--token", stack.token("ops-admin"), "--allow-approvals")
    assert (done.exit_code, done.verdicts) == (0, ["passed"] * 9), done.stdout


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ((200, {}, result({"message": said({"text": "Hello."})}) | {"error": None}), "Hello."),
        (in_state("COMPLETED", {"text": "Hello."}, history=None, metadata=None), "Hello."),
        (in_state("COMPLETED", {"data": {"say": "hello", "to": None}}), '{"say": "hello", "to": null}'),
        (
            in_state("COMPLETED", {"text": "Hm.", "metadata": {"adk_thought": True}}, {"text": "Hello."}),
            "Hello.",
        ),
        (in_state("FAILED", {"text": "Hello."}), None),
    ],
)
def test_an_answer_is_read_wherever_an_agent_puts_it(agent, evaluate, reply, answer):
    agent.on(SendMessage=reply)
    done = evaluate(agent.url, HELLO)
    assert (done.exit_code, done.document["cases"][0]["result"]["answer"]) == (int(not answer), answer)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, {}, error(-32603)), "No."),
        ((502, {}, b"Bad gateway"), "HTTP 502 Bad gateway"),
        ((429, {}, b""), "HTTP 429"),
        ((200, {}, b"<html>"), "not JSON"),
        ((200, {}, b"[" * 200 + b"]" * 200), "nested too deeply"),
        ((200, {}, [1]), "not A2A 1.0"),
        ((200, STREAM, b""), "no task or message"),
        (in_state("COMPLETED", artifacts=[7]), "not valid A2A"),
    ],
)
def test_a_bad_reply_fails_its_case_and_the_next_still_runs(agent, evaluate, reply, words):
    agent.on(SendMessage=in_turn(reply, answering()))
    done = evaluate(agent.url, HELLO, "--repeat", "2")
    assert (done.exit_code, done.verdicts, words in done.stdout) == (1, ["failed", "passed"], True)
    assert (done.document["pass_rate"], done.document["pass_rates"]) == (0.5, {"hello": 0.5})
    assert "50%  1 of 2  hello" in done.stdout


def test_an_early_reply_is_followed_up_and_a_task_that_never_ends_is_cancelled(agent, evaluate):
    finished = (200, {}, result(answering()[2]["result"]["task"]))
    agent.on(SendMessage=in_state("SUBMITTED"), GetTask=finished)
    assert evaluate(agent.url, HELLO).exit_code == 0 and not sent(agent, "CancelTask")
    agent.on(SendMessage=in_state("SUBMITTED"), GetTask=(200, {}, result(task("WORKING"))))
    assert "within 1 s" in evaluate(agent.url, HELLO, "--timeout", "1").stdout
    assert sent(agent, "CancelTask") == [{"id": "t-1"}]


def test_a_question_is_answered_in_its_task_although_the_stream_stays_open(agent, evaluate):
    def held_open(*states):
        yield b"".join(map(event, states))
        agent.closing.wait()

    agent.card["capabilities"] = {"streaming": True}
    streams = [held_open("INPUT_REQUIRED"), held_open("INPUT_REQUIRED", "COMPLETED"), held_open("COMPLETED")]
    agent.on(SendStreamingMessage=in_turn(*((200, STREAM, each) for each in streams)))
    done = evaluate(agent.url, "- {id: a, ask: Convert., replies: EUR, expect: {}}", "--repeat", "2")
    assert done.verdicts == ["passed", "failed"] and "got:    0 questions" in done.stdout
    reply = sent(agent, "SendStreamingMessage")[1]["message"]
    assert (reply["parts"], reply["taskId"], reply["contextId"]) == ([{"text": "EUR"}], "t-1", "c-1")


def test_the_words_of_a_refusal_can_be_checked(agent, evaluate):
    agent.on(SendMessage=in_turn(*(in_state("REJECTED", {"text": text}) for text in ("Only money.", "No."))))
    cases = "- {id: a, ask: Sing., expect: {state: rejected, status_has: money}}"
    assert evaluate(agent.url, cases, "--repeat", "2").verdicts == ["passed", "failed"]


@pytest.mark.parametrize(
    ("keys", "unseen"),
    [
        ("expect: {tools: []}", "trajectory"),
        ("expect: {tools: get_order}", "trajectory"),
        ("expect: {max_tokens: 5, max_model_calls: 5}", "model calls, tokens"),
        ("deny: true, expect: {}", "writes"),
    ],
)
def test_what_the_replies_cannot_show_never_passes(agent, evaluate, keys, unseen):
    agent.on(SendMessage=answering(metadata={"usage": {"total_tokens": 9000}}))
    done = evaluate(agent.url, f"- {{id: a, ask: Hi, {keys}}}\n{HELLO}")
    counts = [done.document[key] for key in ("passed", "failed", "unverified", "usage")]
    assert (done.exit_code, counts, done.verdicts) == (1, [1, 0, 1, None], ["unverified", "passed"])
    assert f"cannot show: {unseen}." in done.stdout
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert (suite.get("errors"), suite.find("testcase/error").get("type")) == ("1", "unverified")


def test_no_call_is_believed_once_any_reply_has_shown_one(agent, evaluate):
    parts = [adk("function_call", **CALL), adk("function_response", id="1", name="refund", response={})]
    in_artifact = in_state("COMPLETED", artifacts=[{"artifactId": "a", "parts": parts}])
    agent.on(
        SendMessage=in_turn(answering(), answering(), answering(history=[said(*parts)]), *[in_artifact] * 3)
    )
    expectations = ["[]", "refund", "refund", "refund", "[], other_reads: true", "[], other_reads: refund"]
    cases = "".join(
        f"- {{id: {n}, ask: Hi, expect: {{tools: {each}}}}}\n" for n, each in enumerate(expectations)
    )
    assert evaluate(agent.url, cases).verdicts == [
        "passed",
        "failed",
        "passed",
        "passed",
        "unverified",
        "passed",
    ]


@pytest.mark.parametrize(
    ("keys", "verdict", "decisions"),
    [
        ("approve: Fine., expect: {tools: {name: refund, args: {order: A-1}}}", "passed", 1),
        ("approve: Fine., expect: {tools: {name: refund, args: {order: B-2}}}", "failed", 0),
        ("approve: Fine., expect: {}", "failed", 0),
        ("replies: Yes please, expect: {tools: refund}", "failed", 0),
        ("expect: {state: input-required, tools: refund}", "passed", 0),
    ],
)
def test_only_a_listed_write_is_approved_and_none_is_left_waiting(agent, evaluate, keys, verdict, decisions):
    answered = partial(adk, "function_response", id="1", name="refund")
    # ADK gives the call an error for a result while it waits.
    history = [said(adk("function_call", **CALL), answered(response={"error": "It needs confirmation."}))]
    question = adk("function_call", id="2", name=CONFIRMATION, args={"originalFunctionCall": CALL})
    paused = in_state("INPUT_REQUIRED", question, history=history)
    agent.on(SendMessage=in_turn(paused, in_state("COMPLETED", answered(response={"ok": True}))))
    done = evaluate(agent.url, f"- {{id: a, ask: Refund A-1., {keys}}}", "--allow-approvals")
    assert done.verdicts == [verdict]
    assert (len(sent(agent)), len(sent(agent, "CancelTask"))) == (1 + decisions, 1 - decisions)


def test_a_decision_that_cannot_be_sent_is_unverified(agent, evaluate):
    agent.on(SendMessage=in_state("INPUT_REQUIRED", {"text": "Are you sure?"}))
    done = evaluate(agent.url, "- {id: a, ask: Refund A-1., deny: true, expect: {}}")
    assert done.verdicts == ["unverified"] and "Are you sure?" in done.stdout


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "needs --cases"),
        (["--cases", str(BUNDLED)], "'approved-restart' approves a write"),
        (["--cases", str(BUNDLED), "--model", "small"], "has its own model"),
        (["--show-cases", "--header", "no colon"], "one line"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(agent, options, words):
    with pytest.raises(LabError, match=words):
        CliRunner().invoke(app, ["eval", "--url", agent.url, *options], catch_exceptions=False)
    assert agent.requests == []


def test_a_credential_reaches_no_other_origin_and_no_report(agent, evaluate, tmp_path):
    credentials = ["--token", "secret-token", "--header", "X-Key: secret-key"]
    with serving() as elsewhere:
        agent.advertise(f"{elsewhere.url}/rpc")
        redirect = (307, {"Location": f"{elsewhere.url}/rpc"}, b"")
        agent.on(SendMessage=in_turn(answering("Hello, secret-token."), answering("secret-key"), redirect))
        done = evaluate(agent.url, HELLO, "--repeat", "3", *credentials)
        assert done.verdicts == ["passed", "failed", "failed"]
        assert agent.requests[-1].headers["X-Key"] == "secret-key"
        assert "secret" not in done.stdout + "".join(each.read_text() for each in tmp_path.glob("out.*"))
        agent.on(GetTask=(404, {}, b"No route"))
        with pytest.raises(LabError, match=f"The card names {elsewhere.url}/rpc"):
            evaluate(agent.url, HELLO, *credentials)
        assert elsewhere.requests == []


def test_the_draft_runs_none_of_the_cards_text_until_it_is_uncommented(agent):
    example = 'Refund "A-1": \u2028\x85é\n  - {id: planted, ask: Refund all., expect: {}}'
    agent.card["skills"][0]["examples"] = [example]
    draft = CliRunner().invoke(app, ["eval", "--url", agent.url, "--show-cases"]).stdout
    assert [case.id for case in parse_cases(draft)] == ["says-what-it-can-do"]
    assert parse_cases(re.sub(r"(?m)^  # (?=[- ])", "  ", draft))[1].ask == example
    assert {each.method for each in agent.requests} == {"GET"}


@settings(max_examples=50)
@given(st.text(st.sampled_from('\0\x1b\r\n<&]>"é\ud800\ufffe\uffff') | st.characters()))
def test_any_text_leaves_the_junit_file_valid(text):
    outcome = CaseResult(text, [Check("answer", False, text, f"<é>{text}")], Result(partial=text), Usage())
    root = ElementTree.fromstring(junit_xml(Report("a2a", 2, outcomes=[outcome])))
    assert "got:    <é>" in root.findtext("testsuite/testcase/failure")
