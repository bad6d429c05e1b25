"""A view is HTML for the notebook and plain text for everywhere else. All text in it is escaped."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from markdown_it import MarkdownIt
from markupsafe import Markup

STYLE = Markup(re.sub(r"\s*\n\s*", "", Path(__file__).with_name("style.css").read_text("utf-8")))
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_SCROLLER = Markup('<div class="lk-scroller" role="group" aria-label="{}" tabindex="0">')
_MARKDOWN.add_render_rule("table_open", lambda *_: f"{_SCROLLER.format('Table')}<table>")
_MARKDOWN.add_render_rule("table_close", lambda *_: "</table></div>")
Tone = Literal["plain", "good", "bad", "waiting"]


@dataclass(frozen=True, repr=False)
class View:
    html: Markup
    text: str

    def __add__(self, other: "View") -> "View":
        return stacked([self, other])

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # MathJax would otherwise read the text between two dollar signs as a formula.
        page = Markup('<style>{}</style><div class="labkit mathjax_ignore tex2jax_ignore">{}</div>')
        return str(page.format(STYLE, self.html))

    def bundle(self) -> dict[str, Any]:
        return {"text/html": self._repr_html_(), "text/plain": self.text}


def stacked(views: Iterable[View]) -> View:
    parts = list(views)
    return View(
        Markup().join(part.html for part in parts), "\n".join(part.text for part in parts if part.text)
    )


def side_by_side(*views: View) -> View:
    columns = Markup().join(Markup("<div>{}</div>").format(view.html) for view in views)
    return View(Markup('<div class="lk-columns">{}</div>').format(columns), stacked(views).text)


def scrollable(name: str, html: Markup) -> Markup:
    """What is too wide for the window scrolls sideways, by keyboard too. A screen reader says `name`."""
    return _SCROLLER.format(name) + html + Markup("</div>")


def prose(markdown: str) -> View:
    """Use it for a lab's own sentences. Put anything observed or typed by a learner in `text` or `code`."""
    return View(Markup(_MARKDOWN.render(markdown)), markdown.replace("**", ""))


def text(content: object) -> View:
    return View(Markup("<p>{}</p>").format(str(content)), str(content))


def code(content: str) -> View:
    return View(Markup("<pre>{}</pre>").format(content), content)


def code_spans(text: str | None, limit: int | None = None) -> Markup | None:
    """Shows what is between two backticks as code. Text past `limit` is cut, even inside such a span."""
    if text is None:
        return None
    html, room = Markup(), len(text) if limit is None else limit
    for index, piece in enumerate(re.split("(?<!`)`([^`]+)`(?!`)", text)):
        html += Markup("<code>{}</code>" if index % 2 else "{}").format(piece[:room])
        if (room := room - len(piece)) < 0:
            return html + "…"
    return html


def heading(title: str) -> View:
    return View(Markup('<div class="lk-heading">{}</div>').format(title), f"{title}:")


def folded(summary: str, body: View) -> View:
    """It is closed until the learner opens it. The plain-text form has the summary only."""
    html = Markup("<details><summary>{}</summary>{}</details>").format(summary, body.html)
    return View(html, f"[{summary}]")


def card(title: str, body: View, tone: Tone = "plain") -> View:
    html = Markup('<div class="lk-card lk-{}"><div class="lk-title">{}</div>{}</div>')
    return View(html.format(tone, title, body.html), f"{title}\n{body.text}".rstrip())


def shorten(content: object, limit: int = 300) -> str:
    whole = str(content)
    return whole if len(whole) <= limit else f"{whole[:limit]}… ({len(whole) - limit:,} more characters)"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def printable(content: str) -> str:
    """Escapes control characters, so that untrusted text cannot move the cursor or start a new line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in content)


def sorted_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)  # Protobuf keeps no order.
