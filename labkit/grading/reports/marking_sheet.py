"""marking-sheet.csv has a row for each free-text answer. What is written in it always stays."""

from pathlib import Path

from labkit.course.catalog import course_order
from labkit.grading.adjustments_file import COLUMNS, MARKING_SHEET, table_of
from labkit.grading.results import Results
from labkit.grading.tables import as_text, encoded, from_text
from labkit.grading.text import comparable, number, spaced

# The first five columns can be pasted into adjustments.csv.
HEADER = [*COLUMNS, "out_of", "answer", "question", "note"]
Line = dict[str, str]


def marking_sheet(results: Results, existing: Path | None) -> bytes | None:
    """Returns None if there is nothing to mark, or if the sheet has every answer already."""
    header, *rows = table_of(existing) if existing else [[]]
    ours = {comparable(name): name for name in HEADER}
    header = [ours.get(comparable(name), name) or f"column {n}" for n, name in enumerate(header, 1)]
    before = [dict(zip(header, row, strict=False)) for row in rows]
    wanted = _lines(results)
    kept = [line for line in before if _key(line) in wanted or _is_filled_in(line)]
    lines = [_updated(line, wanted.get(_key(line))) for line in kept]
    present = set(map(_key, lines))
    lines += [line for key, line in wanted.items() if key not in present]
    if lines == before:
        return None
    place = {key: n for n, key in enumerate(wanted)}
    lines.sort(key=lambda line: place.get(_key(line), len(place)))
    columns = list(dict.fromkeys([*header, *HEADER]))
    table = [columns, *([as_text(line.get(name, "")) for name in columns] for line in lines)]
    return encoded(table, for_excel=True)


def _lines(results: Results) -> dict[tuple[str, str], Line]:
    answers = [
        (course_order(row.lab), place, row, mark)
        for row in results.rows
        for place, mark in enumerate(row.predictions)
        if mark.free_text and mark.said
    ]
    keys = {student.id: student.key for student in results.students}
    elsewhere = {
        (one.student, one.lab, one.item): "Its mark is set in an adjustments file."
        for one in results.adjustments
        if one.entry.file.casefold() != MARKING_SHEET and one.entry.points is not None
    }
    lines = [
        {
            "student": row.student, "lab": row.lab, "item": mark.id, "out_of": number(mark.max_score),
            "answer": spaced(mark.said or ""), "question": spaced(mark.prompt),
            "note": elsewhere.get((keys[row.student], row.lab, mark.id), ""),
        }
        for _, _, row, mark in sorted(answers, key=lambda answer: answer[:2])
    ]  # fmt: skip
    return {_key(line): line for line in lines}


def _updated(line: Line, now: Line | None) -> Line:
    """Points that were given keep their `out_of`, so that a new weight scales them."""
    if now is None:
        return line
    has_a_scale = line["points"] and line.get("out_of", "").strip("0.,")
    columns = ["answer", "note"] if has_a_scale else ["answer", "note", "out_of"]
    return line | {name: now[name] for name in columns if _cell(line.get(name, "")) != _cell(now[name])}


def _key(line: Line) -> tuple[str, str]:
    """Leaves out the lab, whose number a spreadsheet may rewrite. It also drops zeros before a number."""
    student = spaced(from_text(line["student"]))
    return student.lstrip("0") if student.isdigit() else student, comparable(line["item"])


def _cell(text: str) -> str:
    return spaced(from_text(text)).replace(",", ".")


def _is_filled_in(line: Line) -> bool:
    return any(text for name, text in line.items() if name in ("points", "comment") or name not in HEADER)
