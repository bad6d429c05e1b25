"""Slides for a projector, on the predictions that the class got wrong most. They hold no names."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from labkit.course.catalog import course_order
from labkit.grading.marks import PredictionMark
from labkit.grading.reports.pages import TEMPLATES
from labkit.grading.results import Results
from labkit.grading.reveals import Reveal, without_secrets
from labkit.views.base import STYLE, counted

MAX_QUESTIONS = 10
MAX_BARS = 7  # More would not fit on a slide.
_OTHER_EDITION = " (from another edition)"  # `said` then starts with text from the student's file.


@dataclass(frozen=True)
class Bar:
    """One row of the class's split."""

    label: str
    count: int
    right: bool = False


@dataclass(frozen=True)
class Placings:
    """One row of the split of an ordering: how many students put this option in each place."""

    label: str
    counts: list[int]
    right_place: int | None


@dataclass(frozen=True)
class Topic:
    """One question, with every prediction that was compared with its outcome."""

    lab: str
    marks: list[PredictionMark]
    reveal: Reveal | None

    @property
    def wrong(self) -> int:
        return sum(not mark.right for mark in self.marks)

    @property
    def observed(self) -> str:
        return without_secrets(self.marks[0].observed or "")

    @property
    def offered(self) -> list[PredictionMark]:
        """The predictions that may be shown, because they hold only the lab's own words or a number."""
        return [mark for mark in self.marks if not (mark.said or "").endswith(_OTHER_EDITION)]

    @property
    def kind(self) -> str:
        """Empty if the answers can only be counted whole, as those that an older labkit stored."""
        if self.reveal is None or any(mark.answer is None for mark in self.offered):
            return ""
        picked = {key for mark in self.offered for key in _keys(mark.answer)}
        changed = self.reveal.options and not picked <= self.reveal.options.keys()
        return "" if changed else self.reveal.kind

    @property
    def outcome_is_in_the_split(self) -> bool:
        if self.reveal is None or self.kind in ("", "number"):
            return False
        keys = _keys(self.reveal.truth)
        complete = self.kind != "order" or len(keys) == len(set(keys)) == len(self.reveal.options)
        return bool(keys) and complete and set(keys) <= self.reveal.options.keys()

    @property
    def bars(self) -> list[Bar]:
        """Their order never depends on the outcome, which would give it away."""
        if self.kind == "number":
            return _number_bars(self.offered)
        if self.reveal and self.kind:
            picked = Counter(key for mark in self.offered for key in _keys(mark.answer))
            return [
                Bar(label, picked[key], key in _keys(self.reveal.truth))
                for key, label in self.reveal.options.items()
            ]
        return _whole_answer_bars(self.offered)

    @property
    def placings(self) -> list[Placings]:
        assert self.reveal
        placed = Counter(pair for mark in self.offered for pair in enumerate(_keys(mark.answer)))
        truth, places = _keys(self.reveal.truth), range(len(self.reveal.options))
        return [
            Placings(
                label,
                [placed[place, key] for place in places],
                truth.index(key) if key in truth else None,
            )
            for key, label in self.reveal.options.items()
        ]

    @property
    def misconception(self) -> tuple[str, int, str] | None:
        """The most common note, how many students it is for, and their answer if they all gave the same."""
        wrong = [mark for mark in self.offered if not mark.right]
        for note, count in Counter(note for mark in wrong for note in mark.misconceptions).most_common(1):
            said = {mark.said or "" for mark in wrong if note in mark.misconceptions}
            return note, count, said.pop() if len(said) == 1 and self.kind in ("choice", "number") else ""
        return None


def debrief_page(results: Results) -> bytes:
    topics, folder = _topics(results), Path(__file__).with_name("templates")
    missed = [topic for topic in topics if topic.wrong]
    style = STYLE + Markup((folder / "debrief.css").read_text("utf-8"))
    script = Markup((folder / "debrief.js").read_text("utf-8"))
    page = TEMPLATES.get_template("debrief.html").render(
        results=results,
        topics=missed[:MAX_QUESTIONS],
        left_out=len(missed[MAX_QUESTIONS:]),
        compared=bool(topics),
        counted=counted,
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    return page.encode()


def _topics(results: Results) -> list[Topic]:
    """The most students wrong comes first. By share, a lab that one student did alone could lead."""
    marks = defaultdict(list)
    for row in results.rows:
        for mark in row.predictions:
            if mark.right is not None and not mark.free_text:
                marks[row.lab, mark.id].append(mark)
    topics = [Topic(lab, made, results.reveals.get(lab, {}).get(name)) for (lab, name), made in marks.items()]
    # A kind of question that a lab defines itself may take any text as its answer.
    topics = [topic for topic in topics if topic.reveal is None or topic.reveal.kind]
    return sorted(topics, key=lambda topic: (-topic.wrong, len(topic.marks), course_order(topic.lab)))


def _keys(answer: object) -> list[str]:
    return [str(key) for key in answer] if isinstance(answer, list) else [str(answer)]


def _number_bars(marks: Sequence[PredictionMark]) -> list[Bar]:
    """Rare numbers join their neighbours in a range, so a popular number keeps a bar of its own."""
    by_number = defaultdict(list)
    for mark in marks:
        by_number[float(str(mark.answer))].append(mark)
    groups = [by_number[number] for number in sorted(by_number)]
    while len(groups) > MAX_BARS:
        at = min(range(len(groups) - 1), key=lambda index: len(groups[index]) + len(groups[index + 1]))
        groups[at : at + 2] = [groups[at] + groups[at + 1]]
    bars = []
    for group in groups:
        low, high = group[0], group[-1]
        label = high.said if low.answer == high.answer else f"{low.answer:.10g} to {high.said}"
        bars.append(Bar(label or "", len(group), all(mark.right for mark in group)))
    return bars


def _whole_answer_bars(marks: Sequence[PredictionMark]) -> list[Bar]:
    counts = Counter(sorted(mark.said or "" for mark in marks)).most_common()
    right = {mark.said for mark in marks if mark.right}
    shown = counts if len(counts) <= MAX_BARS else counts[: MAX_BARS - 1]
    bars = [Bar(said, count, said in right) for said, count in shown]
    others = len(marks) - sum(bar.count for bar in bars)
    return [*bars, Bar("Other answers", others)] if others else bars


def _hash(source: str) -> str:
    """How a Content-Security-Policy names the one script or style sheet that it allows."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
