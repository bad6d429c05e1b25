"""Rules for a check: it passes right answers and fails wrong ones, whichever values it draws."""

import json
import re
import time
from random import Random

from labkit.authoring.draft import CellRaised, Draft, verdict_on
from labkit.authoring.key import Mistake, edited
from labkit.authoring.near_misses import edit_between, near_misses
from labkit.authoring.problems import Advice, Problems, ToPaste, block, step_block
from labkit.authoring.time_limit import TooSlow, time_limit
from labkit.course.editions import check_call
from labkit.course.exercises import Exercise
from labkit.errors import LabError

_NO_REASON = "WHY IT IS RIGHT"


def starter_fails(draft: Draft, exercise: Exercise) -> Problems:
    (starter,) = [source for source in draft.code if source.endswith(check_call(exercise.id))]
    for which, checked in draft.checks_of(exercise).items():
        if (verdict := draft.verdict(checked, starter)).passed or verdict.share:
            yield (
                f"The untouched starter {'passes' if verdict.passed else 'earns a share from'} the {which}. "
                "Take the answer out of the notebook's cell, or make the check stricter."
            )


def solution_passes(draft: Draft, exercise: Exercise) -> Problems:
    """It also meets the same named probes under every seed."""
    for which, checked in draft.checks_of(exercise).items():
        verdicts = [draft.verdict(checked, draft.key.exercises[exercise.id], seed) for seed in draft.seeds]
        if failures := [verdict.failure for verdict in verdicts if verdict.failure]:
            yield (
                f"The solution fails the {which} in {len(failures)} of {len(verdicts)} runs:"
                f"{step_block(failures[0])}Correct the check, or `exercises` in {draft.entry.solution.name}."
            )
            continue
        runs = {tuple(dict.fromkeys(step.probe for step in verdict.steps)) for verdict in verdicts}
        if len(runs) > 1:
            listed = block("\n".join(map(", ".join, sorted(runs))))
            yield f"The {which} picks its probes at random:{listed}Test every rule for every student."
        for name in min(runs):
            if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
                yield Advice(
                    f'Name the probe {name!r} for the class report, as in `trial.probe("one-more")`.'
                )


def other_right_answers_pass(draft: Draft, exercise: Exercise) -> Problems:
    for number, source in enumerate(draft.key.also_right.get(exercise.id, []), 1):
        for which, checked in draft.checks_of(exercise).items():
            failures = (draft.verdict(checked, source, seed).failure for seed in draft.seeds[::2])
            try:
                if failure := next(filter(None, failures), None):
                    yield (
                        f"Answer {number} under `also_right` fails the {which}:{step_block(failure)}"
                        "If the answer is right, the check is too strict."
                    )
            except LabError as error:
                yield f"Answer {number} under `also_right`: {error}"


def mistakes_fail(draft: Draft, exercise: Exercise) -> Problems:
    """Each fails its own probe, with useful feedback."""
    mistakes = draft.key.mistakes.get(exercise.id, [])
    if len(mistakes) < 2:
        yield Advice(
            f"List two or more likely wrong answers under `mistakes` in {draft.entry.solution.name}."
        )
    for index, mistake in enumerate(mistakes):
        seeds = draft.seeds if draft.thorough else [index]
        try:
            problem = next(
                filter(None, (_problem_with(mistake, draft, exercise, seed) for seed in seeds)), ""
            )
        except LabError as error:
            problem = str(error)
        if problem:
            yield f"Mistake {index + 1} ({mistake.probe}): {problem}"


def _problem_with(mistake: Mistake, draft: Draft, exercise: Exercise, seed: int) -> str:
    (source,) = edited([mistake.source or draft.key.exercises[exercise.id]], mistake.edit)
    if not (failure := draft.verdict(exercise, source, seed).failure):
        return f"It passes:{block(source)}Add a step to the check that this answer fails."
    if failure.probe != mistake.probe:
        return f"It fails another probe:{step_block(failure)}Correct its `probe`, or the check."
    if mistake.feedback not in f"{failure.tried}\n{failure.got}\n{failure.wanted}":
        return f"The student is not told {mistake.feedback!r}:{step_block(failure)}Correct one of the two."
    return ""


def near_misses_fail(draft: Draft, exercise: Exercise, sample: int | None = None) -> Problems:
    """A near miss of the solution fails, unless it is listed as equivalent."""
    source, file = draft.key.exercises[exercise.id], draft.entry.solution.name
    mutants, groups = near_misses(exercise, source), draft.key.equivalent.get(exercise.id, [])
    equivalent = {name for group in groups for name in group.near_misses}
    if any(group.reason.strip() in ("", _NO_REASON) for group in groups):
        yield f"Write the `reason` of each entry under `equivalent` in {file}."
    for name in sorted(equivalent - mutants.keys()):
        yield f"{name!r} is not a near miss of the solution as it is now. Remove it from `equivalent`."

    names = Random(exercise.id).sample(list(mutants), min(sample, len(mutants))) if sample else list(mutants)
    limit_s, unlisted = _limit_for_near_misses(draft, exercise), {}
    for name in names:
        try:
            with time_limit(draft.timeout_s if name in equivalent else limit_s):
                passed = verdict_on(exercise, mutants[name]).passed
        except (CellRaised, TooSlow):  # Such an answer earns nothing.
            passed = False
        except LabError as error:
            yield f"The near miss {name!r}:{block(edit_between(exercise, source, mutants[name]))}{error}"
            continue
        draft.counts.update({"near misses tried": 1, "equivalent": int(passed and name in equivalent)})
        if passed and name not in equivalent:
            unlisted[name] = edit_between(exercise, source, mutants[name])
        elif name in equivalent and not passed:
            yield f"{name!r} is listed under `equivalent`, and fails. Remove it, or make the check accept it."
    if unlisted:
        yield from _what_to_do_about(unlisted, draft, exercise)


def _limit_for_near_misses(draft: Draft, exercise: Exercise) -> float | None:
    """It is short, because a loop that never ends may be filling the memory."""
    if draft.timeout_s is None:
        return None
    began = time.monotonic()
    draft.verdict(exercise, draft.key.exercises[exercise.id])
    return min(draft.timeout_s, round(3 + 10 * (time.monotonic() - began)))


def _what_to_do_about(edits: dict[str, str], draft: Draft, exercise: Exercise) -> Problems:
    shown = "".join(f"This edit of the solution passes: {name}{block(edit)}" for name, edit in edits.items())
    lines = ["equivalent:", f"  {exercise.id}:", f"    - reason: {_NO_REASON}", "      near_misses:"]
    lines += [f"        - {json.dumps(name, ensure_ascii=False)}" for name in edits]
    # YAML allows a key only once, so the lines that the file already has are left out.
    has = 2 if exercise.id in draft.key.equivalent else 1 if draft.key.equivalent else 0
    place = (
        "at the end (`equivalent:` only once)",
        "under `equivalent:`",
        f"under `equivalent.{exercise.id}`",
    )[has]
    yield (
        f"{shown}If an edit is wrong, add a step to the check that it fails. "
        f"If it is right, paste this into {draft.entry.solution.name}, {place}:"
    )
    yield ToPaste("\n".join(lines[has:]))
