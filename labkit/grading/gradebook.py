"""Joins the folders of several assignments into one table, with a row for each person."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from labkit.errors import LabError
from labkit.grading.adjustments_file import read_entries, with_adjustments
from labkit.grading.lms.moodle import Worksheet
from labkit.grading.marks_file import read_marks
from labkit.grading.names import Names
from labkit.grading.results import Results
from labkit.grading.standing import Standing
from labkit.grading.tables import as_text, encoded
from labkit.grading.text import comparable, listed, number


@dataclass
class _Person:
    name: str
    ids: dict[str, str] = field(default_factory=dict)  # Those that stay the same all term, by kind.
    work: dict[Path, Standing] = field(default_factory=dict)

    @property
    def names(self) -> set[str]:
        as_downloaded = [f"{self.name}_{self.ids['canvas']}"] if "canvas" in self.ids else []
        return set(map(comparable, [self.name, *self.ids.values(), *as_downloaded]))


def gradebook(folders: Sequence[Path]) -> tuple[bytes, list[str]]:
    """The table, and warnings. An assignment counts for the points that it is out of."""
    stored = {folder: read_marks(folder) for folder in {f.resolve(): f for f in folders}.values()}
    assignments = {folder: _current_marks(folder, results) for folder, results in stored.items()}
    people = _joined([one for folder, results in assignments.items() for one in _people(folder, results)])
    titles = Counter(results.title for results in assignments.values())
    columns = {f: str(f) if titles[marks.title] > 1 else marks.title for f, marks in assignments.items()}
    most = sum(results.max_score for results in assignments.values())
    headers = [as_text(f"{columns[f]} (of {number(marks.max_score)})") for f, marks in assignments.items()]
    lines, waiting, lacking = [["student", "id", *headers, "total", "max_score", "percent", "notes"]], [], []
    for person in sorted(people, key=lambda person: comparable(person.name)):
        marks = [_mark(person.work.get(folder), results) for folder, results in assignments.items()]
        scores = [score for score, _ in marks]
        total = None if None in scores else sum(filter(None, scores))
        notes = [f"{name}: {note}" for name, (_, note) in zip(columns.values(), marks, strict=True) if note]
        lines.append([
            as_text(person.name), as_text(next(iter(person.ids.values()), "")), *map(number, scores),
            number(total), number(most), number(None if total is None else 100 * total / most),
            as_text(" | ".join(notes)),
        ])  # fmt: skip
        waiting += [person.name] if total is None else []
        lacking += [person.name] if len(person.work) < len(assignments) else []
    warnings = [f"No total until their marks are final: {listed(waiting, 10)}."] if waiting else []
    for folder, results in assignments.items():
        if results.adjustments != stored[folder].adjustments:
            warnings.append(
                f"{folder} has new adjustments, which count here. Run `labkit rescore` on it too."
            )
    if lacking:
        warnings.append(
            f"Not in every assignment, where they get 0: {listed(lacking, 10)}. If one of these is a group, "
            "list its members under `groups` in that rubric, and check their spelling there. "
            "If one person has two names, grade with --roster."
        )
    return encoded(lines, for_excel=True), warnings


def _current_marks(folder: Path, results: Results) -> Results:
    if results.shard != (1, 1):
        raise LabError(f"{folder} holds one shard of a class. Join the shards with `labkit merge` first.")
    return with_adjustments(results, read_entries(folder), results)


def _mark(standing: Standing | None, results: Results) -> tuple[float | None, str]:
    if standing is None or standing.nothing_handed_in or all(r.status == "missing" for r in standing.rows):
        return 0, "nothing handed in"
    if (percent := standing.final_percent) is None:
        return None, "held back" if standing.held else "no score"
    return percent / 100 * results.max_score, "late" if standing.lateness.late else ""


def _people(folder: Path, results: Results) -> Iterator[_Person]:
    """Moodle numbers its participants afresh for each assignment, so other ids must identify them."""
    names, members = Names(results.students), defaultdict[str, list[str]](list)
    for group, listed_members in results.groups.items():
        try:
            members[names.find(group).id] += listed_members
        except LabError as error:
            raise LabError(f"{folder}, `groups` in its rubric: {error}") from None
    in_worksheet = defaultdict(list)
    for owner, name, ids in Worksheet(results.worksheet).people(results) if results.worksheet else []:
        in_worksheet[owner].append(_Person(name, ids))
    yield from in_worksheet.pop(None, [])
    for standing in results.standings:
        student = standing.student
        from_roster = student.roster_id not in (None, student.name, student.canvas_id)
        known = {"roster": student.roster_id if from_roster else None, "canvas": student.canvas_id}
        own = _Person(student.name, {kind: value for kind, value in known.items() if value})
        found = [_Person(name) for name in members[student.id]] or in_worksheet[student.id] or [own]
        if len(found) == 1 and not members[student.id]:
            found[0].ids = own.ids | found[0].ids
        for person in found:
            person.work[folder] = standing
            yield person


def _joined(records: list[_Person]) -> list[_Person]:
    """An id decides before a name does. Two records whose ids differ are two people."""
    people: list[_Person] = []
    called: dict[str, list[_Person]] = defaultdict(list)
    for record in sorted(records, key=lambda record: not record.ids):
        alike = list({id(one): one for name in record.names for one in called[name]}.values())
        same = [one for one in alike if one.ids.items() & record.ids.items()]
        same = same or [one for one in alike if not one.ids.keys() & record.ids.keys()]
        if len(same) > 1:
            raise _ambiguous(record, "may be either of two people")
        if not same:
            people.append(record)
        person = same[0] if same else record
        person.ids = record.ids | person.ids
        for folder, standing in record.work.items():
            other = person.work.setdefault(folder, standing)
            if other.nothing_handed_in:  # The roster lists the members of a group, too.
                person.work[folder] = standing
            elif other is not standing and not standing.nothing_handed_in:
                raise _ambiguous(record, f"has two marks, as {other.student.id} and {standing.student.id}")
        for name in record.names:
            called[name].append(person)
    return people


def _ambiguous(record: _Person, cause: str) -> LabError:
    where = f" in {next(iter(record.work))}" if record.work else ""
    return LabError(f"{record.name}{where} {cause}. Grade each assignment with one --roster that gives ids.")
