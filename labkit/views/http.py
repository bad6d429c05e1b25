import json
from collections.abc import Sequence
from fnmatch import fnmatch
from itertools import groupby

import httpx
from markupsafe import Markup

from labkit.views.base import View, code, folded, shorten
from labkit.views.tables import table

_ROUTINE = {
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "date",
    "host",
    "server",
    "user-agent",
}
_SECRET = {"authorization", "cookie", "set-cookie", "x-api-key"}
_SHORT_BODY = 240


def exchange(response: httpx.Response, highlight: Sequence[str] = ()) -> View:
    """A request and its response. Headers matching a `highlight` pattern are marked, or noted as absent."""
    request = response.request
    lines = [(f"→ {request.method} {request.url}", False), *_header_lines(request.headers, ())]
    lines += [(f"← {response.status_code} {response.reason_phrase}", True)]
    lines += _header_lines(response.headers, highlight)
    lines += [
        (f"  (no {pattern} header)", True)
        for pattern in highlight
        if not any(fnmatch(name, pattern) for name in response.headers)
    ]
    body = response.text
    if 0 < len(body) <= _SHORT_BODY:
        lines += [("", False), (f"  {body.strip()}", False)]
    html = Markup("\n").join(
        Markup("<mark>{}</mark>").format(line) if marked else line for line, marked in lines
    )
    view = View(Markup("<pre>{}</pre>").format(html), "\n".join(line for line, _ in lines))
    if len(body) > _SHORT_BODY:
        view += folded(f"Body, {len(response.content):,} bytes", _body(body))
    return view


def json_block(value: object) -> View:
    return code(shorten(json.dumps(value, indent=2, ensure_ascii=False), 8000))


def _body(body: str) -> View:
    try:
        return json_block(json.loads(body))
    except ValueError:
        return code(shorten(body, 8000))


def _header_lines(headers: httpx.Headers, highlight: Sequence[str]) -> list[tuple[str, bool]]:
    lines = []
    for name, value in headers.multi_items():
        marked = any(fnmatch(name, pattern) for pattern in highlight)
        if marked or name not in _ROUTINE:
            # Outputs are saved and handed in, so no credential is ever shown.
            lines.append((f"  {name}: {'(hidden)' if name in _SECRET else shorten(value, 160)}", marked))
    return lines


def status_runs(responses: Sequence[httpx.Response]) -> View:
    """A summary of many responses: one row for each run of the same status."""
    rows, first = [], 1
    for status, run in groupby(f"{response.status_code} {response.reason_phrase}" for response in responses):
        count = len(list(run))
        which = f"{first} to {first + count - 1}" if count > 1 else str(first)
        rows.append({"requests": which, "how many": count, "status": status})
        first += count
    return table(rows)
