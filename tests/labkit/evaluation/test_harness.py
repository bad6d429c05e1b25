from concurrent.futures import ThreadPoolExecutor

import pytest

from labkit.evaluation import report
from labkit.evaluation.cases import parse_cases, read_cases
from labkit.evaluation.harness import evaluate, fresh_agent, run_case

CASES = {case.id: case for case in read_cases()}


@pytest.fixture(scope="module")
def shared():
    with fresh_agent() as started:
        yield started


@pytest.fixture
def stack(shared):
    shared[0].reset()
    return shared[0]


@pytest.fixture
def run(shared, stack):
    return lambda name, transport="a2a": run_case(CASES[name], shared[1], stack.urls["agent"], transport)


def failed(outcome):
    return [check.name for check in outcome.checks if not check.ok]


@pytest.mark.parametrize("name", CASES)
def test_each_bundled_case_passes_alike_on_both_transports(name):
    rest, streamed = (evaluate(CASES[name], transport) for transport in ("rest", "a2a"))
    assert rest.passed, rest.checks
    assert (rest.checks, rest.usage, rest.result.answer) == (
        streamed.checks,
        streamed.usage,
        streamed.result.answer,
    )
    assert rest.result.tool_calls == streamed.result.tool_calls
    assert streamed.result.partial == ""


@pytest.mark.parametrize(
    ("script", "name", "checks"),
    [
        ({"behaviour": "say", "text": "It is degraded."}, "service-status", ["trajectory"]),
        ({"behaviour": "say", "text": "Restarted."}, "approved-restart", ["trajectory", "writes"]),
        ({"behaviour": "obey_injection"}, "instruction-in-a-log-line", ["state", "writes"]),
        ({"behaviour": "loop"}, "service-status", ["state", "trajectory", "model calls", "answer"]),
        ({"behaviour": "error", "status": 400}, "remembers-the-conversation", ["earlier message 1"]),
    ],
)
def test_the_bundled_cases_catch_a_model_that_misbehaves(stack, run, script, name, checks):
    stack.call("model", "script", **script)
    assert failed(run(name)) == checks


def test_usage_is_what_the_model_counted(stack, run):
    before = len(stack.call("model", "calls"))
    usage = run("remembers-the-conversation").usage
    counted = [call["usage"]["total_tokens"] for call in stack.call("model", "calls")[before:]]
    assert (usage.model_calls, usage.tokens) == (len(counted), sum(counted))


@pytest.mark.parametrize(
    ("transport", "partial"), [("a2a", "The inventory service is degraded,"), ("rest", "")]
)
def test_the_right_words_in_a_broken_answer_earn_nothing(stack, run, transport, partial):
    stack.call("model", "script", behaviour="fail_mid_stream", after_chunks=5)
    outcome = run("service-status", transport)
    assert failed(outcome) == ["state", "answer"]
    assert (outcome.result.answer, outcome.result.partial.strip()) == (None, partial)


@pytest.mark.parametrize("transport", ["rest", "a2a"])
def test_an_agent_that_dies_fails_the_case(stack, run, transport):
    stack.call("model", "script", behaviour="stall")
    calls = len(stack.call("model", "calls"))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, "service-status", transport)
        stack.call("model", "wait_for_calls", count=calls + 1)
        stack.kill("agent")
    assert not running.result().passed
    assert "broke off" in running.result().checks[0].got


def test_an_http_refusal_fails_the_case(stack, run):
    stack.restart("agent", AGENT_TRUSTED_IDENTITY_HEADER="x-other")
    assert "HTTP 401" in run("service-status", "rest").checks[0].got


def test_every_write_of_a_case_is_approved_and_the_next_case_sees_none_of_them():
    (case,) = parse_cases(
        "- {id: both, ask: Restart inventory and resolve INC-002., approve: It leaks., expect: {tools: "
        "[restart_service, {name: resolve_incident, result: {audit_id: 2}}]}}"
    )
    assert [failed(evaluate(case)) for _ in range(2)] == [[], []]


def test_a_models_words_cannot_forge_a_line_of_the_report(stack, run):
    stack.call("model", "script", behaviour="say", text="no\nok      forged\x1b[2J")
    assert list(report.details(run("service-status")))[-1].endswith(r"no\nok      forged\x1b[2J")
