import pytest

from labkit.evaluation.cases import parse_cases
from labkit.evaluation.fold import Result, ToolCall, Usage
from labkit.evaluation.scoring import score

READ = ToolCall("1", "status", {"name": "auth", "limit": 5.0}, {"up": True, "more": {"n": 1.0, "m": 2.0}})
LOGS = ToolCall("2", "logs", {}, {})
BROKEN = ToolCall("3", "status", {"name": "auth"}, {"error": "no"})
WRITE = ToolCall("4", "restart", {}, {"audit_id": 1.0}, asked_approval=True)
UNASKED = ToolCall("5", "restart", {}, {"audit_id": 1.0})
DENIED = ToolCall("6", "restart", {}, {"error": "denied"}, asked_approval=True)


def failed_checks(expect, result, decision=""):
    (case,) = parse_cases(f"- {{id: x, ask: y, expect: {{{expect}}}, {decision}}}")
    return [check.name for check in score(case, result) if not check.ok]


@pytest.mark.parametrize(
    ("expect", "calls", "failed"),
    [
        ("tools: [status, logs]", [READ, LOGS], []),
        ("tools: [status, logs]", [LOGS, READ], ["trajectory"]),
        ("tools: [status, status], other_reads: true", [READ, LOGS], ["trajectory"]),
        ("tools: status", [READ, LOGS], ["trajectory"]),
        ("tools: status, other_reads: true", [LOGS, BROKEN, READ, LOGS], []),
        ("tools: status, other_reads: logs", [LOGS, READ, LOGS], []),
        ("tools: status, other_reads: [logs]", [BROKEN, READ], ["trajectory"]),
        ("tools: {name: status, fails: true}", [ToolCall("8", "status", {}, {"isError": True})], []),
        ("tools: status", [ToolCall("9", "status", {}, {"error": None})], []),
        ("tools: []", [], []),
        ("tools: []", [READ], ["trajectory"]),
        ("tools: status", [BROKEN], ["trajectory"]),
        ("tools: status", [ToolCall("7", "status", {})], ["trajectory"]),
        ("tools: {name: status, fails: true}", [BROKEN], []),
        ("tools: {name: status, fails: true}", [READ], ["trajectory"]),
        ("tools: {name: status, args: {limit: 5}, result: {more: {n: 1}}}", [READ], []),
        ("tools: {name: status, args: {name: search}}", [READ], ["trajectory"]),
        ("tools: {name: status, result: {up: 1}}", [READ], ["trajectory"]),
        ("tools: {name: status, result: {absent: null}}", [READ], ["trajectory"]),
        ("tools: status, other_reads: true", [READ, WRITE], ["writes"]),
        ("tools: restart, other_reads: true", [WRITE, WRITE], ["writes"]),
        ("tools: restart", [UNASKED], ["writes"]),
        ("state: completed", [DENIED], ["writes"]),
    ],
)
def test_the_trajectory(expect, calls, failed):
    assert failed_checks(expect, Result("completed", "Done.", tool_calls=calls)) == failed


@pytest.mark.parametrize(
    ("decision", "expect", "calls", "failed"),
    [
        ("approve: It is down.", "tools: restart", [WRITE], []),
        ("approve: It is down.", "state: completed", [], ["writes"]),
        ("deny: true", "tools: {name: restart, fails: true}", [DENIED], []),
        ("deny: true", "tools: restart", [WRITE], ["writes"]),
    ],
)
def test_a_decision_must_be_asked_for_and_obeyed(decision, expect, calls, failed):
    assert failed_checks(expect, Result("completed", "Done.", tool_calls=calls), decision) == failed


@pytest.mark.parametrize(
    ("expect", "result", "failed"),
    [
        ("answer_has: [IS up, 503], answer_lacks: down", Result("completed", "It is\n UP, no 503."), []),
        ("answer_has: [up, down]", Result("completed", "It is up."), ["answer"]),
        ("answer_lacks: up", Result("completed", "It is up."), ["answer"]),
        ("answer_lacks: up", Result("completed"), ["answer"]),
        ("state: failed, answer_has: up", Result("failed", partial="It is up"), ["answer"]),
        ("state: input-required", Result("input-required", error="HTTP 500"), ["state"]),
        ("max_model_calls: 2, max_tokens: 30", Result("completed", usage=Usage(2, 20, 10)), []),
        (
            "max_model_calls: 1, max_tokens: 29",
            Result("completed", usage=Usage(2, 20, 10)),
            ["model calls", "tokens"],
        ),
    ],
)
def test_state_cost_and_prose(expect, result, failed):
    assert failed_checks(expect, result) == failed
