"""Views that make the learner's own browser send requests."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from labkit.views.base import View, text
from labkit.views.tables import table


@dataclass(frozen=True)
class Reading:
    """Whether a page can read an agent's card, according to labkit.wire.cors."""

    embedded: bool  # The page is the web client; otherwise it is the notebook.
    server: str
    target: str
    readable: bool


def browser_judge(web: str, readings: Sequence[Reading]) -> View:
    """The verdicts of labkit.wire.cors, which the browser replaces with its own if it can reach the stack."""
    rows = [
        {
            "page": f"web client ({web})" if reading.embedded else "this notebook",
            "fetches the card from": f"{reading.server} ({reading.target})",
            "verdict": "✓ can read" if reading.readable else "✗ cannot read",
            "judge": "Python stand-in",
        }
        for reading in readings
    ]
    verdicts = table(rows) + text(
        "No browser has reached this stack, as happens headless or on a remote server. "
        "A Python reading of the Fetch standard's CORS check sent the requests and stands in."
    )
    plan = {"web": web, "cases": [{"embedded": one.embedded, "target": one.target} for one in readings]}
    script = Path(__file__).with_name("browser_judge.js").read_text("utf-8")
    frame = Markup('<div>{}<iframe hidden title="Browser check" data-plan="{}" srcdoc="{}"></iframe></div>')
    return View(
        frame.format(verdicts.html, json.dumps(plan), f'<script type="module">{script}</script>'),
        verdicts.text,
    )


def web_client(web: str) -> View:
    frame = Markup(
        '<iframe title="AgentOps web client" src="{0}/" width="100%" height="440"></iframe>'
        '<p><a href="{0}/" target="_blank" rel="noopener">Open it in a tab.</a> On a remote server such as '
        "JupyterHub your browser cannot reach it and the frame stays empty. No later cell needs it.</p>"
    )
    return View(frame.format(web), f"The web client is at {web}/")
