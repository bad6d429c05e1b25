"""An alert over a replayed day, drawn in the page's own colours."""

from typing import Any

from markupsafe import Markup

from labkit import views
from labkit.course.plain_data import as_json
from labkit.labs.monitoring.alert import SHORT, as_pages, runs
from labkit.labs.monitoring.replay import Replay

_LEFT, _WIDTH, _TOP, _FLOOR = 84, 660, 24, 124
# A page this soon after an event is put down to that event.
_AFTERMATH = 60


def clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def day_picture(day: Replay, result: Any) -> views.View:
    """`result` is what a learner's alert returned for the day's scrapes."""
    if (pages := as_pages(as_json(result), len(day.added))) is None:
        return views.text(f"Nothing to draw yet: give True or False for each of {len(day.added):,} minutes.")
    rows, explained = [], 0
    for event in day.events:
        paged = [
            minute for minute in range(event.minutes.start, event.minutes.stop + _AFTERMATH) if pages[minute]
        ]
        explained += len(paged)
        rows.append(_row(clock(event.minutes.start), event.name, event.deserves_a_page, len(paged)))
    rows.append(_row("", "The rest of the day", False, sum(pages) - explained))
    stretches = [f"{clock(run[0])} to {clock(run[-1])}" for run in runs(pages)]
    more = f", and {len(stretches) - 5} more times" if stretches[5:] else ""
    summary = (
        f"Your alert pages from {', '.join(stretches[:5])}{more}." if stretches else "Your alert never pages."
    )
    table = views.table(rows, mark=lambda row: row["verdict"] != "right")
    return _plot(day, pages, summary) + views.text(summary) + table


def _row(start: str, name: str, deserved: bool, minutes: int) -> dict[str, object]:
    verdict = "right" if bool(minutes) == deserved else "missed" if deserved else "false alarm"
    return {"from": start, "what happened": name, "minutes paged": minutes, "verdict": verdict}


def _plot(day: Replay, pages: list[bool], summary: str) -> views.View:
    def x(minute: int) -> float:
        return round(_LEFT + _WIDTH * minute / len(pages), 1)

    def label(left: float, top: int, words: str, anchor: str = "middle") -> Markup:
        return Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(left, top, anchor, words)

    # The line has a gap where there is no ratio, because that is not a ratio of 0.
    ratios = day.ratios(SHORT)
    heights = [_FLOOR - round((_FLOOR - _TOP) * (ratio or 0)) for ratio in ratios]
    line = "".join(
        "M" + " ".join(f"{x(minute)},{heights[minute]}" for minute in run)
        for run in runs(ratio is not None for ratio in ratios)
    )
    bar = Markup('<rect x="{}" y="{}" width="{:.1f}" height="16" fill="var(--lk-accent)"/>')
    parts = [
        Markup('<path d="{}" fill="none" stroke="currentColor" stroke-width="1.5"/>').format(line),
        *(bar.format(x(run.start), _FLOOR + 12, max(2, x(run.stop) - x(run.start))) for run in runs(pages)),
        *(label(x(minute), _FLOOR + 46, clock(minute)) for minute in range(0, len(pages), 180)),
        *(label(x(minute), _FLOOR - 16, "restart") for minute in day.restarts),
        label(_LEFT, 12, "Error ratio over 5 minutes (generated traffic). A gap means no requests.", "start"),
        label(_LEFT - 8, _TOP + 4, "100%", "end"),
        label(_LEFT - 8, _FLOOR + 4, "0%", "end"),
        label(_LEFT - 8, _FLOOR + 24, "your pages", "end"),
    ]
    svg = Markup(
        '<svg role="img" aria-label="{0}" width="{1}" viewBox="0 0 {1} {2}" fill="currentColor" '
        'font-size="12">{3}</svg>'
    )
    described = f"The day's error ratio. {summary}"
    html = svg.format(described, _LEFT + _WIDTH + 10, _FLOOR + 54, Markup().join(parts))
    return views.View(html, "[Plot: the day's error ratio, and your pages]")
