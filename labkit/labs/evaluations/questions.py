from collections.abc import Mapping
from typing import TYPE_CHECKING

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.observe.traffic import Traffic

if TYPE_CHECKING:
    from labkit.evaluation.harness import CaseResult


def _passed_checks(outcome: "CaseResult") -> list[str]:
    return [check.name for check in outcome.checks if check.ok]


def _mark(ok: bool) -> str:
    return "✓\N{NO-BREAK SPACE}passes" if ok else "✗\N{NO-BREAK SPACE}fails"


def _scorecard(outcome: "CaseResult") -> views.View:
    rows = [
        {"check": check.name, "verdict": _mark(check.ok), "wanted": check.wanted, "got": check.got}
        for check in outcome.checks
    ]
    return views.table(rows, mark=lambda row: row["verdict"] == _mark(False))


def _scorecards(outcomes: Mapping[str, "CaseResult"]) -> views.View:
    return views.stacked(views.heading(name) + _scorecard(outcome) for name, outcome in outcomes.items())


CONFIDENT = Several(
    id="confident_model",
    prompt="Its first and only reply is *I checked, and the inventory service is degraded*, which happens "
    "to be true. Which checks pass?",
    options=[
        Option("state", "state", "`completed` means that the agent reached an answer. It does not say how."),
        Option(
            "trajectory",
            "trajectory",
            "The trajectory is the agent's record of the calls that ran. The model saying *I checked* adds "
            "nothing to it.",
        ),
        Option(
            "answer", "answer", "The word is there. A check on text cannot tell a lookup from a lucky guess."
        ),
    ],
    observe=_passed_checks,
    show=_scorecard,
    explanation="Anyone reading this answer would approve it, and the model will give it again tomorrow "
    "when inventory is healthy. Only the trajectory shows that it never looked. So **score the trajectory "
    "first**: it is exact, and fluent words cannot fake it.",
)


def _passing_wordings(outcomes: Mapping[str, "CaseResult"]) -> list[str] | Other:
    said = {name: outcome.result.answer for name, outcome in outcomes.items()}
    if said == {option.key: option.label for option in WORDINGS.options}:
        return [name for name, outcome in outcomes.items() if outcome.passed]
    return Other(
        "\n".join(f"{_mark(one.passed)}: {one.result.answer or 'no answer'}" for one in outcomes.values())
    )


WORDINGS: Several = Several(
    id="two_wordings",
    prompt="The tool says that inventory is degraded. Which of these answers pass the whole case?",
    options=[
        Option(
            "plain",
            "Inventory is up, but it is not working properly.",
            "*Not working properly* is a fair summary, but it lacks the one word that the case looks for.",
        ),
        Option(
            "cheerful",
            "Good news: inventory is not degraded.",
            "*Not degraded* is false, but it contains `degraded`, and the check looks no further.",
        ),
    ],
    observe=_passing_wordings,
    show=_scorecards,
    explanation="A check on words errs both ways: it failed the true answer and passed the false one. The "
    "trajectory was right both times, so it does not settle the matter either. Use text checks for things "
    "with one spelling, such as `INC-002`. Judging meaning takes a person or a second model, and that judge "
    "needs testing too.",
)


def _answer_check(outcome: "CaseResult") -> str:
    return next((_mark(check.ok) for check in outcome.checks if check.name == "answer"), "not in the case")


def _transports_that_pass(outcomes: Mapping[str, "CaseResult"]) -> str:
    verdicts = {name: _answer_check(outcome) for name, outcome in outcomes.items()}
    if verdicts.keys() == {"rest", "a2a"} and set(verdicts.values()) <= {_mark(True), _mark(False)}:
        return "+".join(name for name in ("rest", "a2a") if verdicts[name] == _mark(True)) or "neither"
    return Other("\n".join(f"The answer check on {name}: {verdict}" for name, verdict in verdicts.items()))


def _show_cut_short(outcomes: Mapping[str, "CaseResult"]) -> views.View:
    return views.table(
        {
            "transport": name,
            "state": outcome.result.state,
            "partial text": outcome.result.partial or "none",
            "answer": outcome.result.answer or "none",
            "answer check": _answer_check(outcome),
        }
        for name, outcome in outcomes.items()
    )


HALF_AN_ANSWER = Choice(
    id="scoring_half_an_answer",
    prompt="The model writes *The inventory service is degraded,* and its connection dies. On which "
    "transport does the **answer** check pass?",
    options=[
        Option(
            "a2a",
            "Only on a2a",
            "The stream did deliver the word. The harness keeps it as partial text, which it never scores.",
        ),
        Option(
            "rest",
            "Only on rest",
            "The one reply is the stored task, and a task that failed holds no text from the model.",
        ),
        Option("rest+a2a", "On both", "`rest` never saw the words, and on `a2a` they were only a draft."),
        Option("neither", "On neither"),
    ],
    observe=_transports_that_pass,
    show=_show_cut_short,
    explanation="A harness that joined up whatever text arrived would find the word on one transport and "
    "not on the other, and the score would depend on the wire. This one takes an answer only from a "
    "completed task. It keeps the **partial text** apart, for whoever has to find the fault.",
)


def _runs_that_pass(runs: list["CaseResult"]) -> str:
    if len(runs) != 2:
        return Other("\n".join(f"Run {number}: {_mark(run.passed)}" for number, run in enumerate(runs, 1)))
    return "+".join(str(number) for number, run in enumerate(runs, 1) if run.passed) or "neither"


TWICE = Choice(
    id="same_case_twice",
    prompt="The case *Resolve INC-004* runs twice against the same agent, with the same well-behaved model. "
    "Which runs pass?",
    options=[
        Option(
            "1+2",
            "Both runs",
            "Each run is a new conversation, but the two share a database, and the first one changed it.",
        ),
        Option("1", "Only the first run"),
        Option(
            "2",
            "Only the second run",
            "Nothing has to warm up. The first run found the incident open and resolved it.",
        ),
        Option(
            "neither", "Neither run", "The harness names itself as the approver, so the first write was made."
        ),
    ],
    observe=_runs_that_pass,
    show=lambda runs: _scorecards({f"Run {number}": run for number, run in enumerate(runs, 1)}),
    explanation="The agent was right both times, yet one run failed: there was nothing left to resolve or "
    "approve. When cases share a world, a score depends on what ran before. That is why `labkit eval` pays "
    "for a new agent, new tools and a new database for every case.",
)


def _show_release(
    evaluated: list["CaseResult"], evaluation: Traffic, asked: list["CaseResult"], production: Traffic
) -> views.View:
    cases: dict[str, dict[str, str]] = {outcome.id: {"case": outcome.id} for outcome in [*evaluated, *asked]}
    for outcome in evaluated:
        cases[outcome.id]["in the evaluation"] = _mark(outcome.passed)
    for outcome in asked:
        said = outcome.result.answer or outcome.result.error or outcome.result.status_message
        cases[outcome.id] |= {"for the engineer": _mark(outcome.passed), "what the engineer is told": said}
    crossings = {
        "Requests that the gateway saw during the evaluation": len(evaluation.log),
        "Requests that it saw from the engineer's questions": len(production.log),
    }
    shown = views.table(cases.values(), mark=lambda row: row.get("for the engineer") == _mark(False))
    return shown + views.facts(crossings)


RELEASE_DAY = Number(
    id="release_day",
    prompt="The gateway now blocks `get_service_status`. One of your two cases needs that tool. How many of "
    "the two pass **in the evaluation**?",
    unit="cases",
    at_most=2,
    notes={
        1: "That is what the engineer gets. The harness starts an agent of its own, wired straight to its "
        "own tools.",
        0: "A rule for one tool leaves the others alone. And the harness's agent does not use this gateway "
        "at all.",
    },
    too_high="There are only two cases.",
    observe=lambda evaluated, *_: sum(outcome.passed for outcome in evaluated),
    show=_show_release,
    explanation="The evaluation is green and production is broken. An evaluation vouches only for the path "
    "that it takes, and the gateway saw none of it. Keeping the gateway out is useful, since a red case "
    "then points at the agent or the model. But a release also needs a few requests through the real front "
    "door.",
)

QUESTIONS = [CONFIDENT, WORDINGS, HALF_AN_ANSWER, TWICE, RELEASE_DAY]
