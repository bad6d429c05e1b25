"""Reads the CSV files that instructors hand us, as a spreadsheet may have saved them."""

import csv
import io
import unicodedata
from collections.abc import Callable
from pathlib import Path

from labkit.errors import LabError

MAX_TABLE_BYTES = 50 * 2**20
Table = list[list[str]]
_INVISIBLE = str.maketrans("", "", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff")


def read_table(path: Path, begins_here: Callable[[Table], bool], wanted: str) -> Table:
    """The header and the rows under it. Empty rows, and a title above the header, are dropped."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise LabError(f"{path} is over {MAX_TABLE_BYTES // 2**20} MB, the limit for a CSV file.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
        for separator in ",;\t":
            lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            rows = [cells for line in lines if any(map(spaced, cells := [cell.strip() for cell in line]))]
            for top in range(min(len(rows), 20)):
                if begins_here(rows[top:]):
                    return [row + [""] * (len(rows[top]) - len(row)) for row in rows[top:]]
    except UnicodeDecodeError:
        raise LabError(f"{path} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    except csv.Error as error:
        raise LabError(f"{path} is not a CSV file: {error}.") from None
    raise LabError(f"{path} is not {wanted}.")


def column(header: list[str], name: str) -> int | None:
    names = list(map(comparable, header))
    return names.index(name) if name in names else None


def spaced(text: str) -> str:
    """With plain single spaces. Text that was copied from a web page has other kinds, and invisible ones."""
    return " ".join(text.translate(_INVISIBLE).split())


def comparable(name: str) -> str:
    """The same for two spellings of a name that look alike. Moodle writes an underscore as a space."""
    return spaced(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("\u2019", "'"))
