"""The cost of a loop, drawn in the page's own colours."""

from itertools import accumulate

from markupsafe import Markup

from labkit.views import View

_STEP, _LEFT, _TOP, _FLOOR = 54, 40, 22, 270
_LEGEND = Markup(
    '<path d="M10 14h28" stroke="currentColor" stroke-width="2"/><circle cx="24" cy="14" r="3.5"/>'
    '<text x="46" y="18">total tokens so far</text>'
    '<path d="M10 36h28" stroke="currentColor" stroke-dasharray="5 4"/>'
    '<text x="46" y="40">the total, if every call cost as much as the first</text>'
    '<rect x="10" y="52" width="28" height="12" fill="var(--lk-accent)"/>'
    '<text x="46" y="62">tokens for this call</text>'
)


def cost_plot(costs: list[int]) -> View:
    totals = list(accumulate(costs))
    xs = [_LEFT + _STEP * index for index in range(len(costs))]

    def y(tokens: int) -> int:
        return round(_FLOOR - (_FLOOR - _TOP) * tokens / totals[-1])

    call = Markup(
        '<rect x="{left}" y="{bar}" width="28" height="{height}" fill="var(--lk-accent)"/>'
        '<circle cx="{x}" cy="{dot}" r="3.5"/>'
        '<text x="{x}" y="{dot}" dx="-12" dy="-10">{total:,}</text>'
        '<text x="{x}" y="{floor}" dy="17">{cost:,}</text>'
        '<text x="{x}" y="{floor}" dy="34" opacity=".75">call {number}</text>'
    )
    calls = Markup().join(
        call.format(
            x=x, left=x - 14, bar=y(cost), height=_FLOOR - y(cost), dot=y(total), floor=_FLOOR,
            number=number, cost=cost, total=total,
        )
        for number, (x, cost, total) in enumerate(zip(xs, costs, totals, strict=True), 1)
    )  # fmt: skip
    lines = Markup(
        '<polyline points="{}" fill="none" stroke="currentColor" stroke-width="2"/>'
        '<path d="M{} {}L{} {}" stroke="currentColor" stroke-dasharray="5 4"/>'
    ).format(
        " ".join(f"{x},{y(total)}" for x, total in zip(xs, totals, strict=True)),
        *(xs[0], y(costs[0]), xs[-1], y(costs[0] * len(costs))),
    )
    described = f"The first call costs {costs[0]:,} tokens, and the last {costs[-1]:,}."
    svg = Markup(
        '<svg role="img" aria-label="{0}" width="{1}" viewBox="0 0 {1} {2}" fill="currentColor" '
        'font-size="12">{3}<g text-anchor="middle">{4}</g>{5}</svg>'
    )
    html = svg.format(described, xs[-1] + _LEFT, _FLOOR + 42, _LEGEND, calls, lines)
    return View(html, f"[Plot: {described}]")
