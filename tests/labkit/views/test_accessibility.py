"""Views in JupyterLab's two themes, as narrow as an output is in a window of 900 px."""

import re
from pathlib import Path

import httpx
import nbformat
import pytest
from jupyterlab.commands import get_app_dir
from matplotlib.figure import Figure

from labkit import views
from labkit.observe.traffic import Hop
from labkit.views.browser import Reading, browser_judge
from labkit.workspace.folder import Workspace
from tests.axe import violations
from tests.browser import chromium, new_page
from tests.labs import LABS, labkit

OUTPUT_WIDTH = 448
LONG = "a_name_with_no_place_to_break_" * 4
WEB = "http://localhost:8001"  # No request leaves the browser.
SPILLS = """() => [...document.querySelectorAll(".labkit :is(table, svg, img, pre, iframe, .lk-card)")]
    .filter((one) => one.matches(".lk-waterfall") || !one.parentElement.matches(".lk-scroller"))
    .filter((one) => one.getBoundingClientRect().right > one.parentElement.getBoundingClientRect().right + 1)
    .map((one) => one.outerHTML.slice(0, 200))"""


def span(depth):
    return {
        "trace_id": "1", "span_id": str(depth), "parent_id": str(depth - 1), "service": "gateway",
        "name": "execute_tool get_service_status", "start_ns": depth * 10**6, "end_ns": 10**9,
        "status": "ERROR" if depth % 2 else "OK", "attributes": {"listener": "a2a", "http.status": 200},
    }  # fmt: skip


def every_view():
    response = httpx.Response(429, text=LONG * 3, request=httpx.Request("GET", f"{WEB}/{LONG}"))
    message = {"role": "user", "parts": [{"text": LONG}]}
    task = {"kind": "task", "id": "1", "status": {"state": "completed"}, "history": [message]}
    return {
        "code": views.code(LONG),
        "exchange": views.exchange(response, ["content-*"]),
        "facts": views.facts({"A label of very many words, which is as wide as the output is": LONG}),
        "figure": views.figure(Figure(), "An empty plot"),
        "folded": views.folded("More", views.text(LONG)),
        "heading": views.heading(LONG),
        "history": views.history(task),
        "json_block": views.json_block({LONG: 1}),
        "json_diff": views.json_diff({LONG: 1, "same": 1}, {LONG: 2, "same": 1}),
        "prose": views.prose(f"A [link]({WEB}) and `code`.\n\n| Name |\n|---|\n| {LONG} |"),
        "sequence": views.sequence([Hop(0, ("notebook", "gateway", "agent", "model"), LONG, 200)]),
        "side_by_side": views.side_by_side(views.code(LONG), views.table([{"name": LONG}])),
        "source": views.source("stack/web/__init__.py"),
        "status_runs": views.status_runs([response]),
        "table": views.table([{"name": LONG}], mark=bool) + views.table([]),
        "text": views.text(LONG),
        "timeline": views.timeline([{"result": task}]),
        "waterfall": views.waterfall([span(depth) for depth in range(6)]),
        "web_client": views.web_client(WEB) + browser_judge(WEB, [Reading(True, "gateway", WEB, True)]),
    }


def check(outputs):
    body = "".join(outputs).replace("<details>", "<details open>")
    with chromium() as browser:
        page = new_page(browser, viewport={"width": OUTPUT_WIDTH, "height": 900})
        page.route("**", lambda route: route.abort())
        for theme, is_light in (("light", "true"), ("dark", "false")):
            css = Path(get_app_dir(), f"themes/@jupyterlab/theme-{theme}-extension/index.css").read_text(
                "utf-8"
            )
            page.set_content(
                f'<!doctype html><style>{css}</style><body data-jp-theme-light="{is_light}" '
                f'style="margin:0;background:var(--jp-layout-color0)">{body}'
            )
            assert page.evaluate(SPILLS) == []
            assert violations(page.locator(".labkit")) == []


def test_every_view_fits_and_has_no_serious_violation():
    examples = every_view()
    assert set(views.__all__) - set(examples) == {"View", "card", "stacked"}
    check(views.card(name, view, "bad")._repr_html_() for name, view in examples.items())


def test_so_does_every_view_of_every_solved_lab(tmp_path, pytestconfig):
    if not pytestconfig.getoption("thorough"):
        pytest.skip("It runs the whole course. Add --thorough.")
    Workspace(tmp_path / "labs").install(LABS, solved=True)
    result = labkit("run", tmp_path / "labs", "--out", tmp_path / "ran")
    assert result.returncode == 0, result.stdout
    cells = [cell for path in (tmp_path / "ran").glob("*.ipynb") for cell in nbformat.read(path, 4).cells]
    pages = [
        output.get("data", {}).get("text/html", "") for cell in cells for output in cell.get("outputs", [])
    ]
    shown = [re.sub("<style>.*?</style>", "", html) for html in pages if 'class="labkit' in html]
    assert len(shown) > len(LABS)
    check([views.text("")._repr_html_(), *shown])  # One copy of the style is enough.
