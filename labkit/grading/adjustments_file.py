"""Reads adjustments.csv and the marking sheet, and finds the student, lab and item that each row means."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from labkit.errors import LabError, unknown
from labkit.grading.adjustments import Adjustment, Entry, fingerprint
from labkit.grading.names import Names, NoSuchStudent
from labkit.grading.results import Results
from labkit.grading.tables import Table, as_text, column, encoded, from_text, read_table
from labkit.grading.text import comparable, number, readable, spaced

ADJUSTMENTS = "adjustments.csv"
MARKING_SHEET = "marking-sheet.csv"
FROM_SHARDS = "adjustments-from-shards.csv"
COLUMNS = ["student", "lab", "item", "points", "comment"]
MAX_COMMENT = 5000
MAX_PROBLEMS = 10
_NUMBER = r"\d{1,9}(?:[.,]\d*)?|[.,]\d+"
_POINTS = re.compile(rf"({_NUMBER}) ?(?:(%)|(?:/|of|out of) ?({_NUMBER}))?")


def read_entries(out: Path) -> list[Entry]:
    """Where two files set the same mark, the later in this list wins."""
    paths = (found for name in (FROM_SHARDS, MARKING_SHEET, ADJUSTMENTS) if (found := file_in(out, name)))
    return [entry for path in paths for entry in _entries_of(path)]


def entries_of_shards(shards: Iterable[Path]) -> list[Entry]:
    entries = [entry for shard in shards for entry in read_entries(shard)]
    entries.sort(key=lambda entry: entry.file.casefold() == ADJUSTMENTS)
    return [entry.model_copy(update={"file": f"{entry.file} of a shard"}) for entry in entries]


def file_in(out: Path, name: str) -> Path | None:
    found = [path for path in out.glob("*") if path.name.casefold() == name and path.stat().st_size > 5]
    if len(found) > 1:
        raise LabError(f"{out} has both {found[0].name} and {found[1].name}. Keep the rows in one of them.")
    return found[0] if found else None


def table_of(path: Path) -> Table:
    def is_header(table: Table) -> bool:
        return all(column(table[0], name) is not None for name in COLUMNS[:4])

    return read_table(path, is_header, f"a table with the columns {', '.join(COLUMNS)}")


def as_csv(entries: Iterable[Entry]) -> bytes:
    lines = [
        [*map(as_text, entry.target), _plain(entry.points), _plain(entry.out_of), as_text(entry.comment)]
        for entry in entries
    ]
    return encoded([[*COLUMNS[:4], "out_of", "comment"], *lines])


def with_adjustments(results: Results, entries: Sequence[Entry], earlier: Results | None) -> Results:
    """Refuses if a new row names nothing. `earlier` are the marks that the instructor has looked at."""
    finder, found, problems = _Finder(results, earlier), list[Adjustment](), list[str]()
    first: dict[object, Entry] = {}
    for entry in entries:
        try:
            if adjustment := finder.adjustment(entry):
                key = entry.file, adjustment.student, adjustment.lab, adjustment.item
                if _decision(other := first.setdefault(key, entry)) != _decision(entry):
                    raise LabError(f"It sets the same mark as an earlier row for {other.student}. Keep one.")
                found.append(adjustment)
        except LabError as error:
            problems.append(f"{entry}: {error}")
        if len(problems) == MAX_PROBLEMS:
            break
    if problems:
        raise LabError("\n".join([*problems, "No mark was changed."]))
    return results.replaced(adjustments=found)


def looked_at(entries: Sequence[Entry], earlier: Results | None) -> set[tuple[str, str]]:
    """The students and labs whose review is settled, so that running them once more would be of no use."""
    with suppress(LabError):  # A row may name a student of the run that is about to start.
        standings = with_adjustments(earlier, entries, earlier).standings if earlier and entries else []
        rows = (row for standing in standings for row in standing.rows)
        return {(row.student, row.lab) for row in rows if row.change or any(m.change for m in row.exercises)}
    return set()


class _Finder:
    def __init__(self, results: Results, earlier: Results | None) -> None:
        self._results, self._earlier, self._names = results, earlier or results, Names(results.students)
        known = [*results.adjustments, *self._earlier.adjustments]
        self._by_spelling = {one.entry.target: one for one in known}
        self._by_points = {(one.student, one.lab, one.item, one.entry.points): one for one in known}

    def adjustment(self, entry: Entry) -> Adjustment | None:
        try:
            student = self._names.find(entry.student).key
            lab, item, worth = self._item(entry)
        except LabError as error:
            if not (before := self._by_spelling.get(entry.target)):
                if isinstance(error, NoSuchStudent) and self._results.shard != (1, 1):
                    return None  # They may be in another shard. `merge` finds out.
                raise
            # It was right once. The student may have a new name in the LMS, or the lab no longer counts.
            student, lab, item, worth = before.student, before.lab, before.item, before.worth
        same = self._by_points.get((student, lab, item, entry.points))
        worth = same.worth if same else worth
        if entry.points and round(entry.points, 2) > round(most := entry.out_of or worth, 2):
            remedy = "" if most else " Give it points in the rubric."
            raise LabError(f"{number(entry.points)} is more than it is worth, {number(most)}.{remedy}")
        if same and _decision(same.entry) == _decision(entry):
            return same.model_copy(update={"entry": entry})
        saw = self._earlier if student in self._earlier.rows_by_student else self._results
        rows = saw.rows_by_student.get(student, {})
        seen = fingerprint(rows.get(lab) or rows.get(""), item, confirms=entry.points is None)
        return Adjustment(entry=entry, student=student, lab=lab, item=item, worth=worth, seen=seen)

    def _item(self, entry: Entry) -> tuple[str, str, float]:
        labs, spelt = self._results.labs, comparable(entry.lab).replace(",", ".")
        lab = spelt.removeprefix("lab").strip()
        if lab and lab not in labs:
            raise unknown("lab in these marks called", entry.lab, labs)
        if not entry.item:
            if not lab and entry.points is not None:
                raise LabError(f"It needs a lab: one of {', '.join(labs)}.")
            if f"{spelt}0" in labs:
                raise LabError(f"A spreadsheet saves {lab}0 as {lab}. Write `lab {lab}` or `lab {lab}0`.")
            return lab, "", labs[lab].max_score if lab else 0
        items = [
            (one, name, worth) for one in ([lab] if lab else labs) for name, worth in labs[one].items.items()
        ]
        named = [item for item in items if comparable(item[1]) == comparable(entry.item)]
        if not named:
            raise unknown("exercise or question", entry.item, (name for _, name, _ in items))
        if len(named) > 1:
            raise LabError(f"It needs a lab: {named[0][0]} or {named[1][0]}.")
        return named[0]


def _entries_of(path: Path) -> list[Entry]:
    header, *rows = table_of(path)
    names = [*COLUMNS, "out of"]
    places = [column(header, name) for name in names]
    places[4] = column(header, "comments") if places[4] is None else places[4]
    if twice := [name for name in names if [*map(comparable, header)].count(name) > 1]:
        raise LabError(f"{path} has two columns called {twice[0]}.")
    entries = []
    for row in (row for row in rows if row != header):  # Rows that were pasted in may bring their header.
        student, lab, item, points, comment, out_of = (
            "" if place is None else from_text(row[place]) for place in places
        )
        entry = Entry(
            file=path.name, student=readable(spaced(student)), lab=readable(spaced(lab)),
            item=readable(spaced(item)), points=None, out_of=None, comment="",
        )  # fmt: skip
        beyond = [cell for cell in row[len(header) :] if cell]
        try:
            if comment.isdigit() or (beyond and places[4] != len(header) - 1):
                raise LabError("A comma has split one of its cells. Put that cell in double quotes.")
            comment = readable(", ".join([comment, *beyond]).replace("\r\n", "\n"))
            if len(comment) > MAX_COMMENT:
                raise LabError(f"The comment has over {MAX_COMMENT:,} characters.")
            given, scale = _points(points)
            scale = scale or _points(out_of)[0] or None
        except LabError as error:
            raise LabError(f"{entry}: {error}") from None
        if given is not None or comment:
            entries.append(entry.model_copy(update={"points": given, "out_of": scale, "comment": comment}))
    return entries


def _points(written: str) -> tuple[float | None, float | None]:
    """The points, and what they are out of."""
    if not (text := spaced(written).casefold()):
        return None, None
    if not (found := _POINTS.fullmatch(text)):
        raise LabError(
            f"{written!r} is not a mark such as 2.5 or 50%. A row replaces a mark, and adds nothing."
        )
    points, out_of = (float(part.replace(",", ".")) if part else None for part in (found[1], found[3]))
    return points, 100 if found[2] else out_of


def _decision(entry: Entry) -> tuple[object, ...]:
    return entry.points, entry.out_of if entry.points else None, entry.comment


def _plain(points: float | None) -> str:
    return "" if points is None else f"{points:.6f}".rstrip("0").rstrip(".")
