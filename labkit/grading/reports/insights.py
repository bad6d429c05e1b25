"""What a class found hard, counted from its results."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from labkit.course.catalog import course_order
from labkit.course.trial import Step
from labkit.grading.marks import Student
from labkit.grading.results import Results


@dataclass
class ExerciseTally:
    lab: str
    id: str
    title: str
    students: int = 0
    attempted: int = 0
    passed: int = 0
    probes: Counter[str] = field(default_factory=Counter)  # How many students failed each.
    examples: dict[str, Step] = field(default_factory=dict)


@dataclass
class PredictionTally:
    lab: str
    prompt: str
    observed: str = ""
    answered: int = 0
    wrong: Counter[tuple[str, tuple[str, ...]]] = field(default_factory=Counter)  # With its misconceptions.

    @property
    def shared_misconceptions(self) -> Counter[str]:
        """Empty unless an answer can hold several, when counting whole answers would hide the common ones."""
        if all(len(notes) <= 1 for _, notes in self.wrong):
            return Counter()
        return Counter(note for _, notes in self.wrong.elements() for note in notes)


def distribution(results: Results) -> list[tuple[str, int]]:
    tenths = Counter(min(int(s.percent // 10), 9) for s in results.standings if s.percent is not None)
    return [(f"{10 * tenth}+", tenths[tenth]) for tenth in range(10)]


def hardest_exercises(results: Results) -> list[ExerciseTally]:
    tallies: dict[tuple[str, str], ExerciseTally] = {}
    for row in results.rows:
        for mark in row.exercises:
            tally = tallies.setdefault((row.lab, mark.id), ExerciseTally(row.lab, mark.id, mark.title))
            tally.students += 1
            tally.attempted += mark.attempted
            tally.passed += mark.passed
            if mark.failure:
                # A step that is not from a check, such as a cell that raised, has no probe.
                probe = mark.failure.probe or mark.failure.wanted
                tally.probes[probe] += 1
                tally.examples.setdefault(probe, mark.failure)
    return sorted(
        tallies.values(), key=lambda tally: (tally.passed / tally.students, course_order(tally.lab))
    )


def hardest_predictions(results: Results) -> list[PredictionTally]:
    """The predictions, with the most often wrong first."""
    tallies: dict[tuple[str, str], PredictionTally] = {}
    for row in results.rows:
        for mark in row.predictions:
            if mark.right is not None:
                tally = tallies.setdefault((row.lab, mark.id), PredictionTally(row.lab, mark.prompt))
                tally.observed, tally.answered = mark.observed or "", tally.answered + 1
                tally.wrong.update([] if mark.right else [(mark.said or "", tuple(mark.misconceptions))])
    return sorted(tallies.values(), key=lambda t: (-t.wrong.total() / t.answered, course_order(t.lab)))


def free_text(results: Results) -> dict[tuple[str, str], list[tuple[Student, str]]]:
    students, answers = {student.id: student for student in results.students}, defaultdict(list)
    for row in sorted((row for row in results.rows if row.lab), key=lambda row: course_order(row.lab)):
        for mark in row.predictions:
            if mark.free_text and mark.said:
                answers[row.lab, mark.prompt].append((students[row.student], mark.said))
    return answers
