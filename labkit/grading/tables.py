"""Reads and writes CSV files, which instructors open and save in a spreadsheet."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from labkit.errors import LabError
from labkit.grading.text import comparable, spaced

MAX_TABLE_BYTES = 50 * 2**20
Table = list[list[str]]


def read_table(path: Path, begins_here: Callable[[Table], bool], wanted: str) -> Table:
    """The header and the rows under it. Empty rows, and a title above the header, are dropped."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise LabError(f"{path} is over {MAX_TABLE_BYTES // 2**20} MB, the limit for a CSV file.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
        for separator in ",;\t":
            rows = _rows(text, separator)
            for top in range(min(len(rows), 20)):
                if begins_here(rows[top:]):
                    if _rows(f"{text}\nend", separator)[-1] != ["end"]:
                        raise csv.Error("a double quote is opened and never closed")
                    return [row + [""] * (len(rows[top]) - len(row)) for row in rows[top:]]
    except UnicodeDecodeError:
        raise LabError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    except csv.Error as error:
        raise LabError(f"{path} is not a CSV file: {error}.") from None
    raise LabError(f"{path} is not {wanted}.")


def _rows(text: str, separator: str) -> Table:
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [cells for line in lines if any(map(spaced, cells := [cell.strip() for cell in line]))]


def column(header: list[str], name: str) -> int | None:
    names = list(map(comparable, header))
    return names.index(name) if name in names else None


def as_text(value: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] == "\t" else value


def from_text(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell[1:] if as_text(cell[1:]) == cell else cell


def encoded(lines: Iterable[Sequence[object]], for_excel: bool = False) -> bytes:
    """Excel reads a file as UTF-8 only if it begins with a byte order mark."""
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue().encode("utf-8-sig" if for_excel and not text.getvalue().isascii() else "utf-8")
