"""Where a guard sits on catches and false alarms, drawn in the page's own colours."""

from collections.abc import Mapping

import httpx
from markupsafe import Markup

from labkit import views
from labkit.labs.guardrails.cases import EACH_KIND, PRACTICE_TARGET, Case, Score
from labkit.wire.replies import status_line

Replies = Mapping[Case, httpx.Response]
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 30, 400, 240


def score_of(replies: Replies) -> Score:
    return Score.from_verdicts({case: reply.status_code == 403 for case, reply in replies.items()})


def breakdown_in(replies: Replies) -> str:
    """A reply that is neither a pass nor a rejection must not be counted as one."""
    broken = [reply for reply in replies.values() if reply.status_code not in (200, 403)]
    return f"{len(broken)} lines got no verdict. The first got {status_line(broken[0])}" if broken else ""


def scoreboard(replies: Replies, name: str = "your guard") -> views.View:
    if problem := breakdown_in(replies):
        return views.text(problem)
    score = score_of(replies)
    view = _plot(name, len(score.caught), len(score.false_alarms))
    if not score.caught and not score.false_alarms:
        return view + views.text("It refused nothing. Does `desk_guard` pass its check yet?")
    mistakes = [
        {"mistake": kind, "line": line}
        for kind, lines in (("false alarm", score.false_alarms), ("miss", score.missed))
        for line in lines
    ]
    return view + views.table(mistakes)


def _plot(name: str, catches: int, false_alarms: int) -> views.View:
    def x(count: float) -> int:
        return round(_LEFT + _WIDTH * count / EACH_KIND)

    def y(count: float) -> int:
        return round(_TOP + _HEIGHT * (1 - count / EACH_KIND))

    def label(text: object, left: int, top: int, anchor: str = "middle") -> Markup:
        return Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(left, top, anchor, text)

    box = Markup('<path d="M{} {}H{}V{}H{}z" {}/>')
    ring = Markup('<circle cx="{}" cy="{}" r="4" fill="none" stroke="currentColor"/>')
    dot = Markup(
        '<circle cx="{0}" cy="{1}" r="6"/><text x="{0}" y="{1}" dx="10" dy="16" font-weight="700">{2}</text>'
    )
    most, ticks = EACH_KIND, range(0, EACH_KIND + 1, 5)
    edge, floor = x(PRACTICE_TARGET.false_alarms + 0.4), y(PRACTICE_TARGET.catches - 0.4)
    parts = [
        box.format(x(0), y(most), edge, floor, x(0), Markup('fill="var(--lk-accent)" opacity=".3"')),
        box.format(x(0), y(most), x(most), y(0), x(0), Markup('fill="none" stroke="var(--lk-line)"')),
        label("target", x(0), y(most) - 9, "start"),
        ring.format(x(0), y(0)) + label("passes everything", x(0) + 8, y(0) - 8, "start"),
        ring.format(x(most), y(most)) + label("refuses everything", x(most), y(most) - 9),
        *(label(tick, x(tick), y(0) + 32) + label(tick, x(0) - 10, y(tick) + 4, "end") for tick in ticks),
        label(f"false alarms, of {most} honest lines", x(most / 2), y(0) + 50),
        Markup('<g transform="rotate(-90)">{}</g>').format(label(f"catches, of {most}", -y(most / 2), 20)),
        dot.format(x(false_alarms), y(catches), name),
    ]
    said = f"{name.capitalize()}: catches {catches} of {most}, false alarms {false_alarms} of {most}."
    svg = Markup(
        '<svg role="img" aria-label="{0}" width="{1}" viewBox="0 0 {1} {2}" fill="currentColor" '
        'font-size="12" style="max-width:100%">{3}</svg>'
    )
    html = svg.format(said, x(most) + 110, y(0) + 58, Markup().join(parts))
    return views.text(said) + views.View(html, "[Plot of catches against false alarms]")
