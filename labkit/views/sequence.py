from collections.abc import Sequence
from itertools import groupby, pairwise

from markupsafe import Markup

from labkit.observe.traffic import Hop
from labkit.views.base import View, scrollable, text

_COLUMN, _ROW, _TOP, _MARGIN = 165, 36, 40, 60
_MAX_ROWS = 40
_SMALLEST_SCALE = 0.75  # Below this the labels cannot be read, so the diagram scrolls instead.
_USUAL_ORDER = ("notebook", "other client", "gateway", "agent", "tools", "model")


def sequence(hops: Sequence[Hop]) -> View:
    """One arrow for each request that flowed. A dot marks where it passed through the gateway."""
    rows = _merge_repeats(hops)
    if not rows:
        return text("No request flowed.")
    seen = {"gateway", *(party for route, _ in rows for party in route)}
    parties = [*(party for party in _USUAL_ORDER if party in seen), *sorted(seen.difference(_USUAL_ORDER))]
    x = {party: _MARGIN + index * _COLUMN for index, party in enumerate(parties)}
    drawn = rows[:_MAX_ROWS]
    width = max(
        _MARGIN + max(x.values()), *(min(x[p] for p in route) + 7 * len(label) + 20 for route, label in drawn)
    )
    height = _TOP + _ROW * len(drawn) + 16

    shapes = [
        Markup(
            '<text x="{0}" y="18" text-anchor="middle" font-weight="700">{1}</text>'
            '<path d="M{0} 26V{2}" stroke="currentColor" opacity=".25"/>'
        ).format(x[party], party, height)
        for party in parties
    ]
    for index, (route, label) in enumerate(drawn):
        shapes.append(_arrow([x[party] for party in route], _TOP + _ROW * index + 22, label))
    plain = "\n".join(f"{' → '.join(route)}: {label}" for route, label in rows)
    svg = Markup(
        '<svg role="img" aria-label="{2}" width="{0}" viewBox="0 0 {0} {1}" '
        'style="min-width:{4}px" fill="currentColor" font-size="13">{3}</svg>'
    )
    diagram = svg.format(width, height, plain, Markup().join(shapes), round(_SMALLEST_SCALE * width))
    view = View(scrollable("Sequence diagram", diagram), plain)
    return view + text(f"{len(rows) - _MAX_ROWS} more requests are not drawn.") if rows != drawn else view


def _arrow(stops: list[int], y: int, label: str) -> Markup:
    path, level = f"M{stops[0]} {y}H{stops[1]}", y
    for (origin, via), (_, target) in pairwise(pairwise(stops)):
        if (via - origin) * (target - via) < 0:  # It turns back, so the second leg gets a line of its own.
            level += 7
        path += f"V{level}H{target}"
    back = -7 if stops[-1] > stops[-2] else 7
    dots = Markup().join(Markup('<circle cx="{}" cy="{}" r="4"/>').format(via, y) for via in stops[1:-1])
    return dots + Markup(
        '<path d="{0}" fill="none" stroke="currentColor"/><path d="M{1} {2}l{3} -4v8z"/>'
        '<text x="{4}" y="{5}">{6}</text>'
    ).format(path, stops[-1], level, back, min(stops) + 8, y - 7, label)


def _merge_repeats(hops: Sequence[Hop]) -> list[tuple[tuple[str, ...], str]]:
    rows = []
    for (route, what, status), same in groupby(hops, lambda hop: (hop.route, hop.what, hop.status)):
        count = len(list(same))
        label = f"{what} ⇒ {status or 'no answer'}"
        rows.append((route, f"{label}, {count} times" if count > 1 else label))
    return rows
