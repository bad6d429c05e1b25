import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from labkit.views.base import View, code_spans, scrollable, shorten

MAX_ROWS = 60
Row = Mapping[str, Any]


def table(rows: Any, mark: Callable[[Row], bool] = lambda row: False) -> View:
    """Rows as dicts, or a DataFrame. A marked row has a bar as well as a shade."""
    if hasattr(rows, "to_dict"):
        columns, records = list(rows.columns), rows.astype(object).fillna("").to_dict("records")
    else:
        records = list(rows)
        columns = list(dict.fromkeys(key for row in records for key in row))
    shown = records[:MAX_ROWS]
    cells = [[_cell(row.get(column)) for column in columns] for row in shown]
    more = f"({len(records) - MAX_ROWS} more rows)" if len(records) > MAX_ROWS else ""
    note = more if records else "(no rows)"

    body = Markup().join(
        Markup('<tr class="{}">{}</tr>').format(
            "lk-marked" if mark(row) else "",
            Markup().join(Markup("<td>{}</td>").format(_breakable(cell)) for cell in line),
        )
        for row, line in zip(shown, cells, strict=True)
    )

    lines = [[str(column) for column in columns], *cells]
    widths = [max(len(line[index]) for line in lines) for index in range(len(columns))]
    plain = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    return View(framed(columns, body, note=note), "\n".join([*plain, note]).strip())


def framed(columns: Sequence[object], body: Markup, kind: str = "", note: str = "") -> Markup:
    """A table around these rows. A column with no title has no header for a screen reader to announce."""
    head = Markup().join(
        Markup('<th scope="col">{}</th>' if str(column) else "<td></td>").format(column) for column in columns
    )
    html = Markup('<table class="{}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>{}')
    titles = ", ".join(filter(None, map(str, columns)))
    return scrollable(shorten(f"Table of {titles or 'no rows'}", 120), html.format(kind, head, body, note))


def facts(pairs: Mapping[str, object], sentences: Collection[str] = ()) -> View:
    """A few labelled values. In those named by `sentences`, backticks mark code."""
    row = Markup('<tr><th scope="row">{}</th><td>{}</td></tr>')
    texts = {label: shorten(value, 1500) for label, value in pairs.items()}
    body = Markup().join(
        row.format(label, code_spans(text) if label in sentences else text) for label, text in texts.items()
    )
    plain = "\n".join(f"{label}: {text}" for label, text in texts.items())
    return View(Markup('<table class="lk-facts"><tbody>{}</tbody></table>').format(body), plain)


def _cell(value: object) -> str:
    return "" if value is None else shorten(value)


def _breakable(cell: str) -> Markup:
    # A long URL would otherwise push the last column out of sight.
    return Markup("<wbr>").join(re.split(r"(?<=\S{14})(?=[/,?]\S)", cell))
