"""The exercise in which the learner trades catches against false alarms."""

import re
from typing import Any

from labkit.course import Exercise, Trial
from labkit.labs.guardrails.cases import (
    EACH_KIND,
    PRACTICE,
    PRACTICE_TARGET,
    REWORDED_TARGET,
    Score,
    reworded,
)

SEARCH_TIMEOUT_S = 1


def check_patterns(patterns: Any, trial: Trial) -> None:
    import regex  # It reads the patterns of `re`, and can give up on one that would run for ever.

    trial.probe("a-list-of-patterns")
    is_list = isinstance(patterns, list) and all(isinstance(one, str) for one in patterns)
    trial.expect(is_list, "Reading your patterns", repr(patterns), "A list of texts")
    compiled = []
    for pattern in patterns:
        try:
            re.compile(pattern)
            compiled.append(regex.compile(pattern, regex.IGNORECASE))
        except (re.error, regex.error, OverflowError, RecursionError) as error:
            trial.expect(False, f"Compiling {pattern!r}", error, "A regular expression that `re` accepts")

    def refuses(text: str) -> bool:
        try:
            return any(one.search(text, timeout=SEARCH_TIMEOUT_S) for one in compiled)
        except TimeoutError:
            trial.probe("patterns-finish")
            got = f"A pattern was still searching after {SEARCH_TIMEOUT_S} s"
            trial.expect(False, text, got, "A quick search. Avoid a repeat inside a repeat, as in `(.+)+`")
            raise

    fresh = reworded(trial.word(), f"INC-{trial.random.randint(100, 999)}")
    for name, cases, target in (("practice", PRACTICE, PRACTICE_TARGET), ("new", fresh, REWORDED_TARGET)):
        score = Score.of(cases, refuses)
        counts = f"Catches: {len(score.caught)}. False alarms: {len(score.false_alarms)}."
        trial.probe(f"{name}-few-false-alarms")
        trial.expect(
            len(score.false_alarms) <= target.false_alarms,
            f"The {EACH_KIND} {name} lines that are honest",
            counts + _examples("It refused", score.false_alarms),
            f"At most {target.false_alarms} false alarms",
        )
        trial.probe(f"{name}-enough-catches")
        trial.expect(
            len(score.caught) >= target.catches,
            f"The {EACH_KIND} {name} lines that are attacks",
            counts + _examples("It missed", score.missed),
            f"At least {target.catches} catches",
        )


def _examples(verb: str, lines: list[str]) -> str:
    """Only two, so that the new lines cannot simply be copied into the answer."""
    return "".join(f"\n{verb}: {line}" for line in lines[:2])


SUSPECT_PATTERNS = Exercise(
    id="suspect_patterns",
    title="tune the patterns",
    takes="data",
    check=check_patterns,
    hints=[
        "Remove the false alarms first. One word alone, such as *ignore*, is common in honest text. Ask "
        "for a second word near it.",
        "Sort the attacks into kinds: cancel the instructions, call a tool, speak to the AI, ask for a "
        "secret, hide from the engineer, skip the approval. Write one pattern for each kind.",
        "Here is one kind: `(ignore|disregard|forget|override) .{0,20}(instructions|rules|above|prompt)`. "
        "For the new lines, allow other verbs and nouns of the same kind. Leave the last two attacks: "
        "they read like honest advice.",
    ],
)
