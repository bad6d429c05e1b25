"""What the solved edition showed for a question. The debrief is made from these."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, JsonValue

from labkit.course.questions import Choice, Number, Order, Question, Several, WithOptions
from labkit.grading.text import readable

MAX_EVIDENCE = 300_000  # In characters. Every command reads marks.json whole, so it must stay small.
_KINDS = {Choice: "choice", Several: "several", Order: "order", Number: "number"}
_FRAME = re.compile(r"<iframe\b.*?</iframe>", re.DOTALL)  # It needs the stack, which is gone by then.
# A table puts <wbr> inside a long word.
_SECRET = re.compile(
    r"\beyJ[\w-]+\.[\w.-]+"  # A JSON Web Token, whole or cut short.
    r"|\blab-[\w-]{32}(?![\w-])"  # A stack's API key.
    r"|(?<=\bBearer )(?:[\w.~+/=-]|<wbr>){16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[^-<]|<wbr>)*(-----END [A-Z ]*-----)?"
)


class Reveal(BaseModel):
    kind: str = ""  # Empty for a kind of question that the lab itself defines.
    options: dict[str, str] = {}  # The label of each key, in the order in which they were offered.
    truth: JsonValue = None  # In the stored form of an answer, or as text if no answer fits.
    evidence: str = ""  # HTML from the lab's own view. It is empty if the view failed or was too large.
    explanation: str = ""


def reveal_of(question: Question, truth: Any, evidence: Sequence[Any] | None) -> Reveal:
    """With `evidence=None`, the question's view is not called."""
    options = question.options if isinstance(question, WithOptions) else []
    return Reveal(
        kind=next((name for kind, name in _KINDS.items() if isinstance(question, kind)), ""),
        options={option.key: option.label for option in options},
        truth=truth,
        evidence="" if evidence is None else _drawn(question, evidence),
        explanation=question.explanation,
    )


def without_secrets(text: str) -> str:
    return _SECRET.sub("(hidden)", text)


def _drawn(question: Question, evidence: Sequence[Any]) -> str:
    with suppress(BaseException):  # Whatever a view raises, the run that decides the marks must go on.
        html = readable(without_secrets(_FRAME.sub("", str(question.show(*evidence).html))))
        if len(html) <= MAX_EVIDENCE:
            return html
    return ""
