"""What the checks of the learner's SQL share: every moment of a call, and a report of what ran."""

from collections.abc import Callable, Iterator
from itertools import count
from textwrap import shorten

from labkit.course import Trial
from labkit.labs.scale_out.database import MAX_STATEMENTS, Database, Interruption

_SHOWN = 12  # Statements, in one piece of feedback.


def each_moment(trial: Trial, interrupt: Callable[[int], Interruption]) -> Iterator[Interruption]:
    """An interruption before the first statement, then the second, until a call ends without meeting it."""
    for statement in count(1):
        yield (plan := interrupt(statement))
        if plan.seen < statement:
            return
        if plan.seen > MAX_STATEMENTS:
            trial.probe("few-statements")
            trial.expect(False, "One call", f"{plan.seen} statements", f"At most {MAX_STATEMENTS}")


def with_statements(tried: str, database: Database) -> str:
    lines = [
        f"{row['who']}: {shorten(row['statement'], 160)}"
        + (f" -> {shorten(row['result'], 120)}" if row["result"] else "")
        for row in database.log
    ]
    more = [f"... and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
    return "\n".join([tried, *lines[:_SHOWN], *more])


def expect_no_open_transaction(trial: Trial, database: Database, tried: str) -> None:
    if database.in_transaction:
        trial.probe("ends-its-transaction")
        got = "The transaction is still open, so every other replica must wait"
        trial.expect(False, with_statements(tried, database), got, "COMMIT or ROLLBACK on every path")
