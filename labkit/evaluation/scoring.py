"""Compares a result with what a case expects: first what the agent did, and then what it said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from labkit.evaluation.cases import Case, ExpectedCall
from labkit.evaluation.fold import Result, ToolCall
from labkit.views.base import sorted_json


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    wanted: str
    got: str
    verified: bool = True  # If the replies cannot show it, it is not verified, and so never ok.


def score(case: Case, result: Result) -> list[Check]:
    return [
        state_check("state", case.expect.state, result),
        *_tool_checks(case, result),
        *_cost_checks(case, result),
        *_answer_checks(case, result),
        *_status_checks(case, result),
    ]


def as_far_as_shown(check: Check, case: Case, result: Result, reports_calls: bool) -> Check:
    """For someone else's agent. `reports_calls` says whether any of its replies has shown a tool call."""
    seen_wrong_write = check.name == "writes" and result.tool_calls and not check.ok
    if check.name in ("trajectory", "writes") and not (reports_calls or seen_wrong_write):
        return Check(check.name, False, check.wanted, "no reply of this agent shows a tool call", False)
    if check.name == "trajectory" and check.ok and case.expect.other_reads is True:
        others = ", ".join(dict.fromkeys(_unlisted(case.expect.tools or [], result.tool_calls) or []))
        if others:
            got = f"also {others}, which may write. If not, write `other_reads: [{others}]`"
            return Check(check.name, False, check.wanted, got, False)
    if check.name in ("model calls", "tokens") and not result.reports_usage:
        return Check(check.name, False, check.wanted, "the replies do not give the task's total usage", False)
    return check


def lists_every_write(case: Case, result: Result) -> bool:
    allowed = iter(case.expect.tools or [])
    writes = (call for call in result.tool_calls if call.is_write)
    return all(any(_same_call(each, write) for each in allowed) for write in writes)


def state_check(name: str, wanted: str, result: Result) -> Check:
    got = ": ".join(filter(None, [result.state or "no task", result.error or result.status_message]))
    return Check(name, result.state == wanted and not result.error, wanted, got)


def _tool_checks(case: Case, result: Result) -> Iterator[Check]:
    expect, calls = case.expect, result.tool_calls
    listed = expect.tools or []
    if expect.tools is not None:
        others, reads = _unlisted(listed, calls), expect.other_reads
        ok = others is not None and (reads is True or set(others) <= set(reads or []))
        wanted = _joined([_wanted(call) for call in listed])
        with_results = {call.name for call in listed if call.result}
        made = _joined([describe(call, call.name in with_results) for call in calls])
        note = f" ({'other reads' if reads is True else ', '.join(reads)} allowed)" if reads else ""
        yield Check("trajectory", ok, wanted + note, made)

    # Whatever else a case tolerates, a write that it does not list fails it.
    writes = [call for call in calls if call.is_write]
    decided = case.approve is not None or case.deny
    if writes or decided:
        ok = (
            bool(writes) and lists_every_write(case, result) and all(write.asked_approval for write in writes)
        )
        wanted = "only the listed writes, each after asking"
        if case.deny:
            ok = ok and all(write.failed for write in writes)
            wanted += "; none is made"
        got = [describe(write) + ("" if write.asked_approval else " without asking") for write in writes]
        yield Check("writes", ok, wanted, ", ".join(got) or "no approval was asked")


def _cost_checks(case: Case, result: Result) -> Iterator[Check]:
    for name, limit, spent in (
        ("model calls", case.expect.max_model_calls, result.usage.model_calls),
        ("tokens", case.expect.max_tokens, result.usage.tokens),
    ):
        if limit is not None:
            yield Check(name, spent <= limit, f"at most {limit}", str(spent))


def _answer_checks(case: Case, result: Result) -> Iterator[Check]:
    has, lacks = case.expect.answer_has, case.expect.answer_lacks
    if has or lacks:
        answer = _normalised(result.answer or "")
        ok = (
            bool(answer)
            and all(_normalised(words) in answer for words in has)
            and not any(_normalised(words) in answer for words in lacks)
        )
        wanted = ", ".join([*(f"has {words!r}" for words in has), *(f"lacks {words!r}" for words in lacks)])
        yield Check("answer", ok, wanted, result.answer or "no answer")


def _status_checks(case: Case, result: Result) -> Iterator[Check]:
    if has := case.expect.status_has:
        ok = all(_normalised(words) in _normalised(result.status_message) for words in has)
        wanted = ", ".join(f"has {words!r}" for words in has)
        yield Check("status", ok, wanted, result.status_message or "no status message")


def _unlisted(listed: Sequence[ExpectedCall], calls: Sequence[ToolCall]) -> list[str] | None:
    """The names of the calls that are not listed. None if the listed ones were not all made, in order."""
    awaited, others = list(listed), []
    for call in calls:
        if awaited and _same_call(awaited[0], call) and _same_outcome(awaited[0], call):
            awaited.pop(0)
        else:
            others.append(call.name)
    return None if awaited else others


def _same_call(expected: ExpectedCall, call: ToolCall) -> bool:
    return expected.name == call.name and _matches(call.args, expected.args)


def _same_outcome(expected: ExpectedCall, call: ToolCall) -> bool:
    answered = call.result is not None or call.asked_approval
    return answered and call.failed == expected.fails and _matches(call.result or {}, expected.result)


def _matches(actual: Any, expected: Any) -> bool:
    """Keys that `expected` leaves out may hold anything, at any depth."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in actual and _matches(actual[key], value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list) and len(actual) == len(expected) and all(map(_matches, actual, expected))
        )
    return bool(actual == expected) and isinstance(actual, bool) == isinstance(expected, bool)


def describe(call: ToolCall, with_result: bool = False) -> str:
    written = _call_text(call.name, call.args)
    if call.result is None:
        return f"{written} {'awaits approval' if call.asked_approval else 'has no result'}"
    if call.failed:
        return f"{written} fails: {call.result.get('error') or sorted_json(call.result)}"
    return f"{written} gives {sorted_json(call.result)}" if with_result else written


def _wanted(call: ExpectedCall) -> str:
    fails = " fails" if call.fails else ""
    gives = f" gives {sorted_json(call.result)}" if call.result else ""
    return _call_text(call.name, call.args) + fails + gives


def _call_text(name: str, args: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={sorted_json(value)}' for key, value in args.items())})"


def _joined(calls: Sequence[str]) -> str:
    return ", then ".join(calls) or "no tool call"


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())
