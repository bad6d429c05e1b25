from collections.abc import Mapping
from typing import TYPE_CHECKING

from labkit import views
from labkit.course import Choice, Number, Option, Several
from labkit.wire.traffic import Traffic

if TYPE_CHECKING:
    from labkit.evaluation.harness import Outcome


def _passed_checks(outcome: "Outcome") -> list[str]:
    return [check.name for check in outcome.checks if check.ok]


def _mark(ok: bool) -> str:
    return "✓\N{NO-BREAK SPACE}passes" if ok else "✗\N{NO-BREAK SPACE}fails"


def _scorecard(outcome: "Outcome") -> views.View:
    rows = [
        {"check": check.name, "verdict": _mark(check.ok), "wanted": check.wanted, "got": check.got}
        for check in outcome.checks
    ]
    return views.table(rows, mark=lambda row: row["verdict"] == _mark(False))


def _scorecards(outcomes: Mapping[str, "Outcome"]) -> views.View:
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

WORDINGS = Several(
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
    observe=lambda outcomes: [name for name, outcome in outcomes.items() if outcome.passed],
    show=_scorecards,
    explanation="A check on words errs both ways: it failed the true answer and passed the false one. The "
    "trajectory was right both times, so it does not settle the matter either. Use text checks for things "
    "with one spelling, such as `INC-002`. Judging meaning takes a person or a second model, and that judge "
    "needs testing too.",
)


def _show_cut_short(outcomes: Mapping[str, "Outcome"]) -> views.View:
    return views.table(
        {
            "transport": name,
            "state": outcome.result.state,
            "partial text": outcome.result.partial or "none",
            "answer": outcome.result.answer or "none",
            "answer check": _mark("answer" in _passed_checks(outcome)),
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
    observe=lambda outcomes: (
        "+".join(name for name, outcome in outcomes.items() if "answer" in _passed_checks(outcome))
        or "neither"
    ),
    show=_show_cut_short,
    explanation="A harness that joined up whatever text arrived would find the word on one transport and "
    "not on the other, and the score would depend on the wire. This one takes an answer only from a "
    "completed task. It keeps the **partial text** apart, for whoever has to find the fault.",
)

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
    observe=lambda runs: (
        "+".join(str(number) for number, run in enumerate(runs, 1) if run.passed) or "neither"
    ),
    show=lambda runs: _scorecards({f"Run {number}": run for number, run in enumerate(runs, 1)}),
    explanation="The agent was right both times, yet one run failed: there was nothing left to resolve or "
    "approve. When cases share a world, a score depends on what ran before. That is why `labkit eval` pays "
    "for a new agent, new tools and a new database for every case.",
)


def _show_release(
    evaluated: list["Outcome"], evaluation: Traffic, asked: list["Outcome"], production: Traffic
) -> views.View:
    rows = [
        {
            "case": before.id,
            "in the evaluation": _mark(before.passed),
            "through the gateway": _mark(after.passed),
            "what the engineer is told": after.result.answer or after.result.status_message,
        }
        for before, after in zip(evaluated, asked, strict=True)
    ]
    crossings = {
        "Requests that the gateway saw during the evaluation": len(evaluation.log),
        "Requests that it saw from the engineer's questions": len(production.log),
    }
    return views.table(rows, mark=lambda row: row["through the gateway"] == _mark(False)) + views.facts(
        crossings
    )


RELEASE_DAY = Number(
    id="release_day",
    prompt="The gateway now blocks `get_service_status`. One of your two cases needs that tool. How many of "
    "the two pass **in the evaluation**?",
    unit="cases",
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
