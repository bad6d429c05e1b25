"""What the review asks next. It is worked out from the workspace's files each time."""

from dataclasses import dataclass, field
from pathlib import Path

from labkit.course.catalog import entries, handed_out
from labkit.review.mistakes import Mistake, mistakes_in
from labkit.review.queue import Queue
from labkit.review.variants import Variant, variants_of
from stack.support.errors import StackError


@dataclass(frozen=True)
class Turn:
    mistake: Mistake
    tries: int
    number: int  # Of the variant.
    variant: Variant


@dataclass
class Agenda:
    turns: list[Turn] = field(default_factory=list)
    retired: int = 0
    reveals_opened: int = 0
    without_variants: list[Mistake] = field(default_factory=list)
    problems: list[StackError] = field(default_factory=list)  # One bad lab does not stop the rest.


def agenda_of(workspace: Path) -> Agenda:
    agenda, askable = Agenda(), {}
    for entry in (entries() | handed_out(workspace)).values():
        try:
            mistakes, opened = mistakes_in(workspace, entry)
            variants = variants_of(entry) if mistakes else {}
        except StackError as error:
            agenda.problems.append(error)
            continue
        agenda.reveals_opened += opened
        for mistake in mistakes:
            numbered = enumerate(variants.get(mistake.question_id, []))
            if fair := [pair for pair in numbered if pair[1].after in {None, *mistake.locked_in_lab}]:
                askable[mistake] = fair
            else:
                agenda.without_variants.append(mistake)
    for mistake, item in Queue(workspace).waiting(askable):
        number, variant = askable[mistake][item.tries % len(askable[mistake])]
        agenda.turns.append(Turn(mistake, item.tries, number, variant))
    agenda.retired = len(askable) - len(agenda.turns)
    return agenda
