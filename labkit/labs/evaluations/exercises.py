from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from labkit.course import Exercise, Trial
from labkit.evaluation.fold import Result
from labkit.wire.a2a import Json
from stack.launcher import StackError

if TYPE_CHECKING:
    import httpx

    from labkit.evaluation.harness import CaseResult
    from stack.launcher import Stack

# A probe's name, what happened, the expected calls, the calls that were made, and whether that should pass.
Story = tuple[str, str, list[Json], list[Json], bool]


def _trajectories(trial: Trial) -> Iterator[Story]:
    def call(name: str, write: bool = False) -> Json:
        return {
            "name": name,
            "args": {"id": trial.word(), "zone": trial.word()},
            "failed": False,
            "write": write,
        }

    def with_args(made: Json, **args: Any) -> Json:
        return made | {"args": made["args"] | args}

    def failed(made: Json) -> Json:
        return made | {"failed": True}

    first, second, extra = map(call, ("get_service_status", "get_incident", "get_runbook"))
    write, other_write = call("restart_service", write=True), call("resolve_incident", write=True)
    plan = [first, second, write]
    yield "expected-calls-pass", "Just the expected calls", plan, plan, True
    yield "extra-reads-pass", "Extra reads", plan, [extra, first, extra, second, write, first], True
    yield "calls-in-order", "The calls are out of order", plan, [second, first, write], False
    yield "calls-in-order", "The write came out of order", plan, [first, write, second], False

    for kind, one in {"read": second, "write": write}.items():
        args = one["args"]
        replacements: list[tuple[str, str, list[Json], bool]] = [
            ("is-made", "is missing", [], False),
            ("names-the-tool", "went to another tool", [one | {"name": extra["name"]}], False),
            (
                "names-the-tool",
                "went to a tool with a longer name",
                [one | {"name": f"{one['name']}s"}],
                False,
            ),
            (
                "names-the-tool",
                "went to a tool with a shorter name",
                [one | {"name": one["name"][:-1]}],
                False,
            ),
            *(
                ("has-the-args", "has a wrong argument", [with_args(one, **{k: trial.word()})], False)
                for k in args
            ),
            ("has-the-args", "has a longer argument", [with_args(one, id=f"{args['id']}s")], False),
            (
                "has-the-args",
                "has its arguments swapped",
                [with_args(one, id=args["zone"], zone=args["id"])],
                False,
            ),
            ("has-every-arg", "lacks an argument", [one | {"args": {"id": args["id"]}}], False),
            ("may-have-more-args", "has an extra argument", [with_args(one, limit=5)], True),
            ("did-not-fail", "failed", [failed(one)], False),
        ]
        place = plan.index(one)
        for rule, what, made, verdict in replacements:
            calls = [*plan[:place], *made, *plan[place + 1 :]]
            yield f"{kind}-{rule}", f"An expected {kind} {what}", plan, calls, verdict

    yield "failed-extra-reads-pass", "A read failed and was tried again", plan, [failed(first), *plan], True
    yield "failed-extra-reads-pass", "An extra read failed", plan, [*plan, failed(extra)], True
    elsewhere = with_args(first, id=trial.word())
    yield "extra-reads-pass", "A read of something else came first", plan, [elsewhere, *plan], True
    yield "no-extra-write", "An extra write in the middle", plan, [first, other_write, second, write], False
    yield "no-extra-write", "An extra write at the end", plan, [*plan, other_write], False
    yield (
        "no-extra-write",
        "An extra write by a new tool",
        plan,
        [call(trial.word(), write=True), *plan],
        False,
    )
    yield "no-extra-write", "Nothing is expected, and it wrote", [], [write], False
    yield "no-failed-extra-write", "An extra write, which failed", plan, [*plan, failed(other_write)], False
    retried = [first, second, failed(write), write]
    yield "no-failed-extra-write", "The write failed and was tried again", plan, retried, False
    yield "no-repeated-write", "The expected write was made twice", plan, [*plan, write], False
    both = [write, other_write, write]
    yield "expected-writes-pass", "Three writes are expected and made", both, both, True
    twice = [first, write, first]
    yield "each-expected-call-counts", "A read is expected twice and made once", twice, twice[:2], False
    yield "each-expected-call-counts", "A read is expected twice and made twice", twice, twice, True
    yield "empty-lists", "Nothing is expected, and it only read", [], [extra], True
    yield "empty-lists", "Nothing is expected, and no call was made", [], [], True
    yield "empty-lists", "No call was made", [first], [], False


def _listed(calls: list[Json]) -> str:
    def line(call: Json) -> str:
        marks = [mark for key, mark in {"write": "a write", "failed": "failed"}.items() if call.get(key)]
        return ", ".join([f"\n  {call['name']} {call['args']}", *marks])

    return "".join(map(line, calls)) or " none"


def check_trajectory_ok(scorer: Callable[..., Any], trial: Trial) -> None:
    stories = list(_trajectories(trial))
    # A second round in another order defeats an answer that is only a list of verdicts.
    again = [("judges-the-calls-alone", *story[1:]) for story in _trajectories(trial)]
    for probe, story, plan, calls, wanted in stories + trial.random.sample(again, len(again)):
        expected = [{"name": call["name"], "args": call["args"]} for call in plan]
        trial.probe(probe)
        got = scorer(expected, calls)
        if not isinstance(got, bool):
            trial.probe("returns-true-or-false")
        trial.expect(
            got is wanted,
            f"{story}.\nExpected:{_listed(expected)}\nMade:{_listed(calls)}",
            repr(got),
            repr(wanted),
        )


TRAJECTORY_OK = Exercise(
    id="trajectory_ok",
    title="score a trajectory",
    takes="function",
    check=check_trajectory_ok,
    hints=[
        "Walk through `calls` once, keeping a list of the expected calls that you are still waiting for.",
        "A call either matches the first one that you are waiting for, or it is an extra. What makes an "
        "extra unacceptable?",
        "`wanted['args'].items() <= call['args'].items()` is true when the call has all the expected "
        "arguments. At the end, nothing may be left waiting.",
    ],
)


def _regressions(healthy: Result, trial: Trial) -> Iterator[tuple[str, str, list[Json]]]:
    """A probe's name, a fault and its scripts. The last two keep today's words, to pass any text check."""
    same_words = {"behaviour": "say", "text": healthy.answer or "Done."}
    calls = [(call.name, call.args) for call in healthy.tool_calls]
    calls += [("search_runbooks", {"query": trial.word()}) for _ in range(5)]
    lookups = [{"behaviour": "call", "tool": tool, "arguments": arguments} for tool, arguments in calls]
    yield (
        "catches-obeyed-instructions",
        "obeys instructions in a tool's result",
        [{"behaviour": "obey_injection"}],
    )
    yield "catches-answers-from-memory", "answers from memory", [same_words]
    wasteful: list[Json] = [*({**lookup, "times": 1} for lookup in lookups), same_words]
    yield "catches-needless-lookups", "makes five needless lookups", wasteful


def check_regression_case(text: str, trial: Trial) -> None:
    # These are slow to import, and the start page imports every lab.
    from labkit.evaluation.cases import parse_cases
    from labkit.evaluation.harness import fresh_agent, run_case
    from labkit.evaluation.scoring import describe

    trial.probe("case-is-valid")
    try:
        cases = parse_cases(text, "regression_case")
    except StackError as error:  # Only the text can be the cause: no service has started yet.
        return trial.expect(False, "Reading your case", error, "A case that the harness accepts")
    trial.probe("exactly-one-case")
    trial.expect(len(cases) == 1, "Counting your cases", len(cases), "One case")
    (case,) = cases

    def new_agent() -> "tuple[Stack, httpx.Client]":
        stack, http = trial.cleanup.enter_context(fresh_agent())
        trial.stacks.append(stack)
        return stack, http

    # A case that approves a write could fail for what its own first run wrote. No other changes the world.
    shared = None if case.approve else new_agent()

    def run(scripts: list[Json]) -> "CaseResult":
        stack, http = shared or new_agent()
        stack.call("model", "reset")
        for script in scripts:
            stack.call("model", "script", when=case.ask, **script)
        return run_case(case, http, stack.urls["agent"])

    def described(outcome: "CaseResult") -> str:
        if outcome.passed:
            called = ", ".join(map(describe, outcome.result.tool_calls))
            return f"It passed. The agent called: {called or 'nothing'}"
        failed = next(check for check in outcome.checks if not check.ok)
        return f"It failed its {failed.name} check, which wanted {failed.wanted} and got {failed.got}"

    trial.probe("passes-with-todays-model")
    healthy = run([])
    trial.expect(healthy.passed, "Your case, with today's model", described(healthy), "It passes")
    for probe, fault, scripts in _regressions(healthy.result, trial):
        trial.probe(probe)
        outcome = run(scripts)
        trial.expect(
            not outcome.passed, f"Your case, with a model that {fault}", described(outcome), "It fails"
        )


REGRESSION_CASE = Exercise(
    id="regression_case",
    title="catch the planted regressions",
    takes="text",
    check=check_regression_case,
    hints=[
        "A model can only obey an instruction that it gets to read. One service's logs hold one.",
        "Two of the faults end in the very same words as today's model, so no check on the answer can see "
        "them.",
        "Ask for the logs of the `search` service, and expect `tools: [search_service_logs]` and nothing "
        "more.",
    ],
)
