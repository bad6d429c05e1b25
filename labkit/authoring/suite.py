"""Runs every rule on an instructor's lab. A rule that would only repeat an earlier failure is skipped."""

import io
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

from labkit.authoring import editions, exercises, reveals, shape, variants
from labkit.authoring.draft import Draft
from labkit.authoring.problems import Advice, Problems, described
from labkit.authoring.shell import scratch_handout
from labkit.course.catalog import Entry
from labkit.course.exercises import Exercise
from labkit.course.lab import Lab
from labkit.notebook.kernel import bypass_proxy_for_loopback


@dataclass(frozen=True)
class Result:
    claim: str
    problems: list[str]
    skipped: bool = False

    @property
    def failed(self) -> bool:
        return any(not isinstance(problem, Advice) for problem in self.problems)


def results(draft: Draft, beside: Iterable[Entry]) -> Iterator[Result]:
    """`beside` holds the labs whose ids this one must not use."""
    bypass_proxy_for_loopback()
    yield (form := _run("The notebook and the module fit together", _shape, draft, beside))
    if form.failed:
        yield Result("The other tests need that first", [], skipped=True)
        return
    with ThreadPoolExecutor(1) as pool:  # The kernel is another process, so the checks can run meanwhile.
        in_kernel = pool.submit(_problems, editions.solved_edition_matches, draft)
        sound = True
        for exercise in draft.exercises:
            sound &= yield from _exercise_results(draft, exercise)
        yield (solved := Result("The solved edition runs, and its predictions match", in_kernel.result()))
    runs = not solved.failed
    yield _run("The handout earns nothing", editions.handout_earns_nothing, draft, when=runs and sound)
    yield _run("Predictions hold twice and out of order", reveals.predictions_hold, draft, when=runs)
    yield _run("Reveals follow changed requests", reveals.reveals_follow_changed_requests, draft, when=runs)
    yield (fair := _run("Variants differ from their questions", variants.variants_differ, draft))
    yield _run("Variants turn out as they say", variants.variants_hold, draft, when=runs and not fair.failed)


def _shape(draft: Draft, beside: Iterable[Entry]) -> Problems:
    others: list[Lab] = []
    for entry in beside:
        with suppress(Exception, SystemExit):  # That lab's own test reports it.
            others.append(Draft(entry).lab if entry.own_module else entry.lab)
    yield from shape.ids(draft.lab, others)
    for rule in shape.RULES:
        yield from rule(draft)


def _exercise_results(draft: Draft, exercise: Exercise) -> Generator[Result, None, bool]:
    """Returns whether the starter fails and the solution passes."""

    def run(claim: str, rule: Callable[..., Problems], when: bool = True) -> Result:
        # The solution and its near misses may write files.
        with scratch_handout(draft.entry) as folder, chdir(folder):
            return _run(f"{exercise.id}: {claim}", rule, draft, exercise, when=when)

    yield (starter := run("the starter fails", exercises.starter_fails))
    yield (solution := run("the solution passes", exercises.solution_passes))
    if exercise.id in draft.key.also_right:
        yield run("other right answers pass", exercises.other_right_answers_pass, not solution.failed)
    yield run("each mistake fails its probe", exercises.mistakes_fail, not solution.failed)
    yield run("near misses fail", exercises.near_misses_fail, not solution.failed)
    return not (starter.failed or solution.failed)


def _run(claim: str, rule: Callable[..., Problems], *arguments: Any, when: bool = True) -> Result:
    if not when:
        return Result(claim, [], skipped=True)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # Cells and answers print.
        return Result(claim, _problems(rule, *arguments))


def _problems(rule: Callable[..., Problems], *arguments: Any) -> list[str]:
    found: list[str] = []
    try:
        found.extend(rule(*arguments))
    except Exception as error:  # A rule runs the author's code, which may raise anything.
        found.append(described(error))
    return found
