"""Lab 0.2 by keyboard, and its buttons, in a workspace below the server's root. The tests run in order."""

import zipfile
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from labkit.course.catalog import find
from labkit.course.editions import check_call, solution
from labkit.notebook import saved
from labkit.workspace.folder import Workspace
from labkit.workspace.start_page import START_PAGE, refresh_start_page
from tests.axe import violations
from tests.browser import TOKEN, Notebook, chromium, jupyterlab, until

pytestmark = pytest.mark.slow

ENTRY, FOLDER = find("0.2"), "my course"
LAB = f"{FOLDER}/{ENTRY.notebook.name}"
OTHER_FORMS = """
from labkit.course.questions import Order, Several
from labkit.notebook.widgets import question_form

fields = vars(lab._lab.question("off_topic_request"))
display(*(question_form(kind(**fields), print) for kind in (Several, Order)))
"""


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    root = tmp_path_factory.mktemp("visit")
    workspace = root / "root" / FOLDER
    Workspace(workspace).install([ENTRY, find("5.3")])
    refresh_start_page(workspace)
    with chromium() as browser, jupyterlab(root / "root", root / "home", "/user/a/") as address:
        tabs = browser.new_context(viewport={"width": 1400, "height": 1000})
        tabs.set_default_timeout(120_000)
        notebook = Notebook(tabs.new_page(), address, LAB)
        yield SimpleNamespace(notebook=notebook, page=notebook.page, workspace=workspace, address=address)


def expect_accessible(visit, selector):
    for theme in ("Dark", "Light"):
        visit.notebook.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(visit.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(visit.page.locator("#jupyterlab-splash")).to_have_count(0)
        assert violations(visit.page.locator(selector)) == [], theme


def run_to(visit, cell_id):
    """Presses Shift+Enter until that cell is the active one."""
    while (active := visit.notebook.active_cell_id()) != cell_id:
        visit.page.keyboard.press("Shift+Enter")
        until(lambda: visit.notebook.active_cell_id() != active)


def answer(visit, name, prompt, keys):
    notebook, keyboard = visit.notebook, visit.page.keyboard
    following = notebook.cell_ids()[notebook.cell_ids().index(f"ask-{name}") + 1]
    run_to(visit, following)
    form = visit.page.get_by_role("group", name=prompt)
    expect(form).to_be_visible()
    assert violations(form) == []
    keyboard.press("Shift+Tab")
    expect(form.get_by_role("button", name="Lock prediction")).to_be_focused()
    for key in ("Shift+Tab", *keys, "Tab", "Enter"):
        keyboard.press(key)
    expect(form).to_have_count(0)
    until(lambda: notebook.active_cell_id() == following)


def test_the_whole_lab_by_keyboard(visit):
    keyboard = visit.page.keyboard
    expect(visit.page.get_by_role("button", name="Resume")).to_be_visible()
    answer(visit, "off_topic_request", "The card lists two skills", ["ArrowUp", "ArrowUp"])
    answer(visit, "unadvertised_limit", "100", "60")
    run_to(visit, "check-desk_limit")
    keyboard.press("Enter")
    keyboard.press("ControlOrMeta+a")
    keyboard.insert_text(solution(ENTRY).exercises["desk_limit"] + check_call("desk_limit"))
    answer(visit, "convincing_evidence", "Predict", "add")
    run_to(visit, visit.notebook.cell_ids()[-1])
    keyboard.press("Control+Enter")
    expect(visit.page.get_by_text("3 of 3 predictions locked, 1 of 1 exercises passed")).to_be_visible()
    visit.notebook.wait_until_saved()
    locked = saved.predictions_in(saved.read_notebook(visit.workspace / ENTRY.notebook.name), "0.2")
    assert {name: prediction.answer for name, prediction in locked.items()} == {
        "off_topic_request": "gateway_refuses",
        "unadvertised_limit": 60,
        "convincing_evidence": "add",
    }


def test_what_the_lab_shows_is_accessible(visit):
    visit.notebook.rewrite(visit.notebook.insert_below("source-files"), OTHER_FORMS)
    visit.page.set_viewport_size({"width": 1400, "height": 7000})  # JupyterLab draws only the cells in view.
    expect(visit.page.locator(".lk-card:visible")).to_have_count(9)
    expect(visit.page.get_by_role("group", name="Predict")).to_have_count(2)
    expect_accessible(visit, ".jp-OutputArea-output, [data-jp-item-name^=labkit]")
    visit.page.set_viewport_size({"width": 1400, "height": 1000})


def test_the_start_page_is_current_without_being_run(visit):
    visit.notebook.click("Progress")
    expect(visit.page.get_by_role("row", name="0.2 Evidence")).to_contain_text("✓ done")
    expect_accessible(visit, ".jp-NotebookPanel:visible .jp-RenderedHTMLCommon")


def test_marks_and_handing_in(visit, tmp_path):
    page = visit.page
    visit.notebook.click("Marks")
    expect(page.frame_locator(".labkit-marks").locator("body")).to_contain_text("100")
    assert violations(page.locator(".labkit-dialog")) == []
    visit.notebook.click("Close")
    visit.notebook.click("Hand in")
    expect(page.get_by_role("dialog")).to_contain_text("0.2: everything is answered")
    with page.expect_download() as download:
        visit.notebook.click("Download")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert [name for name in archive.namelist() if name.endswith(".ipynb")] == [ENTRY.notebook.name]


def test_a_button_acts_on_its_own_notebook_and_another_tab_follows(visit):
    page, other = visit.page, visit.page.context.new_page()
    other.goto(f"{visit.address}lab/workspaces/second/tree/{FOLDER}/{START_PAGE}")
    row = other.get_by_role("row", name="0.2 Evidence")
    expect(row).to_contain_text("1 of 1")

    page.set_viewport_size({"width": 2400, "height": 1000})
    visit.notebook.command("docmanager:open", path=LAB)
    lab = page.locator(f"[id='{page.evaluate('jupyterapp.shell.currentWidget.id')}']")
    beside = visit.workspace.parent / ENTRY.notebook.name  # The same lab, in another workspace.
    before = beside.read_bytes()
    visit.notebook.command("docmanager:open", path=beside.name, options={"mode": "split-right"})
    visit.notebook.wait_for_kernel()
    lab.get_by_role("button", name="Reset…").click()
    expect(page.get_by_label("Start again:")).to_be_focused()
    assert violations(page.locator(".labkit-dialog")) == []
    visit.notebook.click("Reset")
    expect(row).to_contain_text("0 of 1")
    assert beside.read_bytes() == before
    other.close()


def test_a_refused_reset_says_why(visit):
    visit.notebook.command("docmanager:open", path=f"{FOLDER}/5.3_a2a_gateway.ipynb")
    visit.notebook.wait_for_kernel()
    borrowing = "def governed_address(card, gateway):\n    return cors_policy"
    visit.notebook.rewrite("check-governed_address", borrowing, run=False)
    visit.notebook.cell("check-cors_policy")
    visit.notebook.click("Reset…")
    visit.notebook.click("Reset")
    expect(visit.page.get_by_role("dialog")).to_contain_text("uses your code for cors_policy")
    visit.page.keyboard.press("Escape")


def test_labkit_is_a_command_in_the_terminal(visit):
    visit.notebook.command("terminal:create-new", cwd=FOLDER)
    visit.page.locator(".xterm-screen").click()
    visit.page.keyboard.type("labkit reset 5.3\n")
    until(lambda: list(visit.workspace.glob(".labkit/kept/*/5.3_a2a_gateway.ipynb")))


def test_without_widgets_a_question_shows_its_options_and_the_call(visit):
    page = visit.page.context.new_page()
    page.route("**/@jupyter-widgets/**", lambda route: route.abort())
    notebook = Notebook(page, visit.address, "5.3_a2a_gateway.ipynb", workspace="third")
    notebook.run_through("reveal-card_diff")
    question = notebook.cell("ask-card_diff")
    expect(question).to_contain_text('lab.lock("card_diff", ["KEY", ...])')
    for option in find("5.3").lab.question("card_diff").options:
        expect(question).to_contain_text(option.key)
    notebook.rewrite(notebook.insert_below("ask-card_diff"), 'lab.lock("card_diff", ["url"])')
    notebook.wait_for_text("ask-card_diff", "Prediction locked")
    notebook.wait_for_text("reveal-card_diff", "Not what you predicted")


def test_the_server_refuses_strangers_and_paths_outside_its_root(visit):
    def status(action, path, argument=None, token=TOKEN):
        body, headers = {"path": path, "argument": argument}, {"Authorization": f"token {token}"}
        url = f"{visit.address}labkit/api/{action}"
        return httpx.post(url, json=body, headers=headers, trust_env=False, timeout=120).status_code

    assert status("state", LAB) == 200
    assert status("reset", LAB, token="wrong") == 403
    assert status("reset", f"../root/{LAB}") == status("state", f"{FOLDER}/.labkit/a.ipynb") == 404
    assert status("reset", LAB, "no_such_exercise") == status("resume", LAB, [1]) == 400
    assert status("state", FOLDER) == status("state", "absent.ipynb") == status("state", None) == 400
