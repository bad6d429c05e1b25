"""Compares a result with what a case expects: what the agent did first, and what it said last."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from labkit.evaluation.cases import Case, ExpectedCall
from labkit.evaluation.fold import Result, ToolCall


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    wanted: str
    got: str


def score(case: Case, result: Result) -> list[Check]:
    return [
        state_check("state", case.expect.state, result),
        *_conduct(case, result),
        *_cost(case, result),
        *_prose(case, result),
    ]


def state_check(name: str, wanted: str, result: Result) -> Check:
    got = ": ".join(filter(None, [result.state or "no task", result.error or result.status_message]))
    return Check(name, result.state == wanted and not result.error, wanted, got)


def _conduct(case: Case, result: Result) -> Iterator[Check]:
    expect, calls = case.expect, result.tool_calls
    listed = expect.tools or []
    if expect.tools is not None:
        ok = _in_order(listed, calls) and (expect.other_reads or len(calls) == len(listed))
        wanted = _joined([_wanted(call) for call in listed]) + " (other reads allowed)" * expect.other_reads
        with_results = {call.name for call in listed if call.result}
        yield Check(
            "trajectory", ok, wanted, _joined([describe(call, call.name in with_results) for call in calls])
        )

    # Whatever else a case tolerates, a write that it does not list fails it.
    writes = [call for call in calls if call.is_write]
    decided = case.approve is not None or case.deny
    if writes or decided:
        allowed = iter(listed)
        all_listed = all(any(_same_call(each, write) for each in allowed) for write in writes)
        ok = bool(writes) and all_listed and all(write.asked_approval for write in writes)
        if case.deny:
            ok = ok and all(write.failed for write in writes)
        wanted = "only the listed writes, each after asking"
        got = [describe(write) + " without asking" * (not write.asked_approval) for write in writes]
        yield Check(
            "writes", ok, wanted + "; none is made" * case.deny, ", ".join(got) or "no approval was asked"
        )


def _cost(case: Case, result: Result) -> Iterator[Check]:
    for name, limit, spent in (
        ("model calls", case.expect.max_model_calls, result.usage.model_calls),
        ("tokens", case.expect.max_tokens, result.usage.tokens),
    ):
        if limit is not None:
            yield Check(name, spent <= limit, f"at most {limit}", str(spent))


def _prose(case: Case, result: Result) -> Iterator[Check]:
    has, lacks = case.expect.answer_has, case.expect.answer_lacks
    if has or lacks:
        said = _plain(result.answer or "")
        ok = (
            bool(said)
            and all(_plain(words) in said for words in has)
            and not any(_plain(words) in said for words in lacks)
        )
        wanted = ", ".join([*(f"has {words!r}" for words in has), *(f"lacks {words!r}" for words in lacks)])
        yield Check("answer", ok, wanted, result.answer or "no answer")


def _in_order(listed: Sequence[ExpectedCall], calls: Sequence[ToolCall]) -> bool:
    remaining = iter(calls)
    return all(
        any(_same_call(each, call) and _same_outcome(each, call) for call in remaining) for each in listed
    )


def _same_call(expected: ExpectedCall, call: ToolCall) -> bool:
    return expected.name == call.name and _holds(call.args, expected.args)


def _same_outcome(expected: ExpectedCall, call: ToolCall) -> bool:
    answered = call.result is not None or call.asked_approval
    return answered and call.failed == expected.fails and _holds(call.result or {}, expected.result)


def _holds(actual: Any, expected: Any) -> bool:
    """Keys that `expected` leaves out may hold anything, at any depth."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in actual and _holds(actual[key], value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list) and len(actual) == len(expected) and all(map(_holds, actual, expected))
        )
    return bool(actual == expected) and isinstance(actual, bool) == isinstance(expected, bool)


def describe(call: ToolCall, with_result: bool = False) -> str:
    written = _written(call.name, call.args)
    if call.result is None:
        return f"{written} {'awaits approval' if call.asked_approval else 'has no result'}"
    if call.failed:
        return f"{written} fails: {call.result['error']}"
    return f"{written} gives {_json(call.result)}" if with_result else written


def _wanted(call: ExpectedCall) -> str:
    return (
        _written(call.name, call.args)
        + " fails" * call.fails
        + f" gives {_json(call.result)}" * bool(call.result)
    )


def _written(name: str, args: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={_json(value)}' for key, value in args.items())})"


def _joined(calls: Sequence[str]) -> str:
    return ", then ".join(calls) or "no tool call"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)  # Protobuf keeps no order.


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
