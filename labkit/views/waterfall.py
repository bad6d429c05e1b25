from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from labkit.views.base import View, heading, shorten, stacked, text
from labkit.views.tables import framed

MAX_SPANS, MAX_TRACES = 80, 5
_PLAIN_WIDTH, _MAX_INDENT = 30, 12
_STRIPES = "repeating-linear-gradient(45deg,currentColor 0 2px,transparent 2px 5px)"
_ROW = Markup(
    '<tr class="{marked}"><td>{service}</td>'
    '<td style="--lk-depth:{depth}">{name}</td><td>{outcome}</td><td>{took}</td><td>'
    '<div role="img" aria-label="begins at {began}" style="margin-left:{left:.1f}%;width:{width:.1f}%;'
    'box-sizing:border-box;height:.8em;border:1px solid;opacity:.7;background:{fill}"></div></td></tr>'
)
Span = Mapping[str, Any]


def waterfall(spans: Any) -> View:
    """Spans as dicts or a DataFrame. Each sits under its parent, and a failed one is striped and says so."""
    traces: dict[str, list[Span]] = defaultdict(list)
    records = spans.to_dict("records") if hasattr(spans, "to_dict") else spans
    for span in sorted(records, key=lambda span: span["start_ns"]):
        traces[span["trace_id"]].append(span)
    if not traces:
        return text("No spans.")
    drawn = [heading(f"Trace {name}") + _trace(traces[name]) for name in list(traces)[-MAX_TRACES:]]
    if len(traces) > MAX_TRACES:
        drawn.insert(0, text(f"Only the latest {MAX_TRACES} of {len(traces)} traces are drawn."))
    return stacked(drawn)


def _trace(spans: Sequence[Span]) -> View:
    start = spans[0]["start_ns"]
    whole = max(1, max(span["end_ns"] for span in spans) - start)
    rows, plain = [], []
    for depth, span in list(_as_tree(spans))[:MAX_SPANS]:
        began, took = span["start_ns"] - start, span["end_ns"] - span["start_ns"]
        failed, name, known = span["status"] == "ERROR", shorten(span["name"], 80), span["attributes"]
        # The gateway's spans often share one name, and are never marked. So their attributes must tell.
        service = f"{span['service']} ({known['listener']})" if "listener" in known else span["service"]
        said = (known.get("http.status"), known.get("reason"), "✗ error" if failed else None)
        outcome = " ".join(str(part) for part in said if part)
        rows.append(
            _ROW.format(
                marked="lk-marked" if failed else "", service=service, depth=depth,
                name=f"↳ {name}" if depth else name, outcome=outcome, took=_ms(took), began=_ms(began),
                left=100 * began / whole, width=100 * took / whole,
                fill=_STRIPES if failed else "currentColor",
            )
        )  # fmt: skip
        gap = " " * min(_PLAIN_WIDTH * began // whole, _PLAIN_WIDTH - 1)
        bar = gap + "#" * max(1, _PLAIN_WIDTH * took // whole)
        label = f"{'  ' * depth}{service}: {name} {outcome}".rstrip()
        plain.append(f"|{bar:{_PLAIN_WIDTH}}| {_ms(took):>10}  {label}")
    titles = ("service", "span", "outcome", "took", f"when, from 0 to {_ms(whole)}")
    view = View(framed(titles, Markup().join(rows), "lk-waterfall"), "\n".join(plain))
    return view + text(f"{len(spans) - len(rows)} more spans are not drawn.") if spans[len(rows) :] else view


def _as_tree(spans: Sequence[Span]) -> Iterator[tuple[int, Span]]:
    """Walks depth first. A span whose parent was not recorded, such as a caller's own, is a root."""
    known = {span["span_id"] for span in spans}
    children: dict[str | None, list[Span]] = defaultdict(list)
    for span in reversed(spans):
        children[span["parent_id"] if span["parent_id"] in known else None].append(span)
    waiting = [(0, span) for span in children.pop(None, [])]
    while waiting:
        depth, span = waiting.pop()
        yield min(depth, _MAX_INDENT), span
        waiting += [(depth + 1, child) for child in children.pop(span["span_id"], [])]


def _ms(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e6:,.1f} ms"
