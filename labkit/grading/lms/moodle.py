"""Moodle: the names in its download, and its grading worksheet, whose headers may be in any language.

A download names work as `NAME_NUMBER`. That is a participant's name and number, or a group's name and id.
The worksheet has no group ids, so a group is found by its name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath

from labkit.errors import LabError
from labkit.grading.lms.base import Lms, Upload
from labkit.grading.marks import Student
from labkit.grading.results import Results
from labkit.grading.standing import Standing
from labkit.grading.tables import Table, as_text, column, encoded, read_table
from labkit.grading.text import comparable, number

# The default group, for students who are in no other, has no number.
_UPLOAD = re.compile(
    r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_(file|onlinetext)(_(?P<file>.*))?", re.DOTALL
)
_IDENTIFIER = re.compile(r"(?P<word>\D+?)\s*(?P<number>\d+)")
_MAXIMUM = re.compile(r"\d+([.,]\d+)?")
_TIME = re.compile(r"\d{4}.*\d[:.h]\d\d")
_EXTENSION = re.compile(rf" - [^:\d]*: *(.*{_TIME.pattern}.*)")
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
# Moodle drops these from a file's name. In a group's name, it first writes & as &amp;.
_NOT_IN_FILE_NAMES = re.compile(r"""amp;|[&<>"`|':\\/?*]""")


class Moodle(Lms):
    gradebook = "moodle.csv"

    def recognise(self, path: PurePosixPath, labs: Collection[str]) -> Upload | None:
        top, *rest = path.parts
        if not (found := _UPLOAD.fullmatch(top)):
            return None
        # Students do not know their participant number, so checks are given the name.
        name, moodle_id = found["name"], found["id"] or "0"
        student = Student(id=f"{name}_{moodle_id}", name=name, roster_id=name, moodle_id=moodle_id)
        parts = [found["file"], *rest] if found["file"] else rest
        return Upload(student, PurePosixPath(*parts) if parts else path, certain=True)

    def export(self, results: Results, file_names: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        if results.worksheet:
            yield self.gradebook, Worksheet(results.worksheet).filled(results)

    def warnings(self, results: Results) -> list[str]:
        if not results.worksheet:
            return []
        worksheet = Worksheet(results.worksheet)
        causes = worksheet.unplaced(results)
        if kept := worksheet.graded_in_moodle(results):
            causes["Moodle has another grade, which stays until you grade their work again"] = kept
        return [f"No mark in moodle.csv for {', '.join(names)}: {cause}." for cause, names in causes.items()]


def with_earlier_worksheet(results: Results, earlier: Results) -> Results:
    same_class = results.title == earlier.title and any(student.moodle_id for student in results.students)
    return results.replaced(worksheet=earlier.worksheet) if same_class and not results.worksheet else results


def with_times(results: Results, earlier: Results | None, new_worksheet: bool) -> Results:
    """Work keeps the time that it was first graded with. An earlier worksheet cannot date new work."""
    times = Worksheet(results.worksheet).times(results) if results.worksheet and new_worksheet else {}
    known, students = {one.key: one for one in earlier.students} if earlier else {}, []
    for student in results.students:
        before = known.get(student.key, student)
        handed_in, extension = times.get(
            student.id, (student.handed_in, student.extension or before.extension)
        )
        redated = before.handed_in not in ("", handed_in)
        if earlier and redated and earlier.answers_of(student.key) == results.answers_of(student.key):
            handed_in = before.handed_in
        students.append(student.model_copy(update={"handed_in": handed_in, "extension": extension}))
    return results.replaced(students=students)


def out_of_date(results: Results, new_worksheet: bool, out: Path) -> list[str]:
    """Warns if moodle.csv depends on an earlier run."""
    if results.worksheet and not new_worksheet:
        return [
            "moodle.csv is made from the worksheet of an earlier run. Moodle skips a grade that has "
            "changed since, so if you have uploaded marks, give --moodle a new worksheet."
        ]
    if not results.worksheet and (out / Moodle.gradebook).exists():
        return [f"{out / Moodle.gradebook} is from an earlier run. Give --moodle again."]
    return []


def read_worksheet(path: Path) -> Table:
    wanted = "a Moodle grading worksheet: no column holds identifiers such as `Participant 12`"
    table = read_table(path, _begins_here, wanted)
    try:
        Worksheet(table)
    except LabError as error:
        raise LabError(f"{path}: {error}") from None
    return table


class _Unplaced(Exception):
    """Why a student's mark belongs in no row."""


class Worksheet:
    def __init__(self, table: Table) -> None:
        self._header, *self._rows = table
        self._identifier = column(self._header, "identifier") or 0
        self._comments = column(self._header, "feedback comments")
        identifiers = enumerate(_IDENTIFIER.fullmatch(row[self._identifier]) for row in self._rows)
        self._participants = {
            found["number"]: (place, found["word"]) for place, found in identifiers if found
        }
        people = [self._rows[place] for place, _ in self._participants.values()]
        grade, maximum = column(self._header, "grade"), column(self._header, "maximum grade")
        self._name, groups = column(self._header, "full name"), [column(self._header, "group")]
        if grade is None:  # In any language, it is left of the column that gives everyone the same maximum.
            same = [n for n in range(2, len(self._header)) if _is_maximum({row[n] for row in people})]
            if same:
                grade, maximum = same[-1] - 1, same[-1]
                self._name = 1 if grade > 1 else None
                groups = [n for n in (grade - 1, grade - 2) if n > 1]  # The marker's name may come between.
        if grade is None or maximum is None:
            raise LabError("There are no Grade and Maximum grade columns. Grade by points, not by a scale.")
        self._grade, self._maximum = grade, maximum
        for row in people:
            if not _MAXIMUM.fullmatch(row[maximum]):
                raise LabError(f"The maximum of {row[self._identifier]} is {row[maximum]!r}, not a number.")
        # For each name that a download could have: the rows of each group that it would stand for.
        self._groups: dict[str, dict[tuple[int, str], list[int]]] = defaultdict(lambda: defaultdict(list))
        for n in (n for n in groups if n is not None):
            for place, _ in self._participants.values():
                if written := self._rows[place][n]:
                    self._groups[_in_a_download(written)][n, written].append(place)

    def filled(self, results: Results) -> bytes:
        """Scores are scaled to the worksheet's maximum. A student without one keeps what Moodle had."""
        # "-" is Moodle's "never".
        lines = [[cell if cell == "-" else as_text(cell) for cell in row] for row in self._rows]
        (places, _), regraded = self._places(results), self.graded_in_moodle(results)
        for standing in results.standings:
            if (percent := standing.final_percent) is None or standing.student.id in regraded:
                continue
            for line in (lines[place] for place in places.get(standing.student.id, [])):
                line[self._grade] = self._grade_for(percent, line)
                if self._comments is not None and _is_ours(line[self._comments]):
                    line[self._comments] = _comment(standing)
        return encoded([self._header, *lines])

    def graded_in_moodle(self, results: Results) -> list[str]:
        """Those whose marks are older than the worksheet, and who have a grade in it that is not labkit's."""
        places, _ = self._places(results)
        return [
            one.student.id
            for one in results.standings
            if one.student.id in results.before_worksheet and one.final_percent is not None
            if not all(
                self._is_one_of([one.final_percent, *one.student.published], self._rows[place])
                for place in places.get(one.student.id, [])
            )
        ]

    def _is_one_of(self, percents: list[float], row: list[str]) -> bool:
        return row[self._grade] in ("", *(self._grade_for(percent, row) for percent in percents))

    def times(self, results: Results) -> dict[str, tuple[str, str]]:
        """When each student's work came in, and the end of an extension that was granted in Moodle."""
        place = column(self._header, "last modified (submission)")
        if place is None and column(self._header, "last modified (grade)") is None:
            after = range(self._maximum + 1, len(self._header))  # In any language, it is the first time here.
            place = next((n for n in after if any(_TIME.search(row[n]) for row in self._rows)), None)
        found = {}
        for student, places in self._places(results)[0].items():
            rows = [self._rows[one] for one in places]
            times = [row[place] for row in rows if place is not None and row[place] not in ("", "-")]
            # The status ends in " - Extension granted until: TIME". One member's counts for their group.
            statuses = (_EXTENSION.search(cell) for row in rows for cell in row[: self._grade])
            found[student] = next(iter(times), ""), next((status[1] for status in statuses if status), "")
        return found

    def people(self, results: Results) -> Iterator[tuple[str | None, str, dict[str, str]]]:
        """For each participant: whose mark they get, their name, and the ids that they have all term."""
        owners = {place: name for name, places in self._places(results)[0].items() for place in places}
        number_at = column(self._header, "id number")
        for place, _ in self._participants.values() if self._name is not None else []:
            row = self._rows[place]
            ids = {
                "id number": "" if number_at is None else row[number_at],
                "email": next((cell.lower() for cell in row[: self._grade] if _EMAIL.fullmatch(cell)), ""),
            }
            yield owners.get(place), row[self._name or 0], {kind: one for kind, one in ids.items() if one}

    def _grade_for(self, percent: float, row: list[str]) -> str:
        grade = f"{percent / 100 * float(row[self._maximum].replace(',', '.')):.2f}"
        return grade.replace(".", ",") if "," in row[self._maximum] else grade

    def unplaced(self, results: Results) -> dict[str, list[str]]:
        """The students whose marks belong in no row, by cause."""
        return self._places(results)[1]

    def _places(self, results: Results) -> tuple[dict[str, list[int]], dict[str, list[str]]]:
        places, causes = {}, defaultdict(list)
        for student in (one.student for one in results.standings if not one.nothing_handed_in):
            try:
                places[student.id] = self._rows_of(student)
            except _Unplaced as cause:
                causes[str(cause)].append(student.id)
        claims = Counter(place for claimed in places.values() for place in claimed)
        for name in [name for name, claimed in places.items() if any(claims[place] > 1 for place in claimed)]:
            causes["two submissions belong to the same participant"].append(name)
            del places[name]
        return places, causes

    def _rows_of(self, student: Student) -> list[int]:
        if not student.moodle_id:
            raise _Unplaced("the work is not named as in a Moodle download")
        name = _in_a_download(student.name)
        place, word = self._participants.get(student.moodle_id, (None, ""))
        person = "" if place is None or self._name is None else _in_a_download(self._rows[place][self._name])
        if groups := self._groups.get(name):
            members, *others = groups.values()
            if others:
                raise _Unplaced("two groups in the worksheet have this name in a download. Rename one")
            if person == name and members != [place]:
                raise _Unplaced("both a group and the participant with this number have this name")
            return members
        if place is None:
            raise _Unplaced("the worksheet has no such participant or group")
        # A download may add the group's name or a middle name. With blind marking it says `Participant`.
        if (person and _words(person) <= _words(name)) or name.endswith(_in_a_download(word)):
            return [place]
        if not self._groups and (not person or _words(name) <= _words(person)):
            return [place]
        raise _Unplaced(
            "the worksheet has no group of this name, and gives this number to someone else. "
            "Download the work and the worksheet again, from the same assignment"
        )


def _in_a_download(name: str) -> str:
    return comparable(_NOT_IN_FILE_NAMES.sub("", comparable(name)))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\s,.-]+", name))


def _begins_here(table: Table) -> bool:
    header, first = table[0], table[min(1, len(table) - 1)]
    place = column(header, "identifier") or 0
    identified = len(first) > place and _IDENTIFIER.fullmatch(first[place])
    return sum(map(bool, header)) > 2 and not _IDENTIFIER.fullmatch(header[place]) and bool(identified)


def _is_maximum(values: set[str]) -> bool:
    return len(values) == 1 and all(map(_MAXIMUM.fullmatch, values))


def _is_ours(comment: str) -> bool:
    return bool(re.fullmatch(r"(Lab [\w.]+: [\d.]+ of [\d.]+\. ?)*(Late penalty: [\d.]+%\.)?", comment))


def _comment(standing: Standing) -> str:
    rows = [row for row in standing.rows if row.lab]
    parts = [f"Lab {row.lab}: {number(row.score)} of {number(row.max_score)}." for row in rows]
    penalty = standing.lateness.percent
    return " ".join([*parts, f"Late penalty: {number(penalty)}%."] if penalty else parts)
