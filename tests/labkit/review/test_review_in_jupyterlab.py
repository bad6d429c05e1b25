"""From a wrong prediction in lab 0.2 to "All done", by keyboard, and on through the glossary."""

import pytest
from playwright.sync_api import expect

from labkit.notebook.ledger import Ledger, Prediction
from tests.axe import violations
from tests.browser import Notebook, chromium, jupyterlab, new_page, until

pytestmark = pytest.mark.slow

CELL = "review-ask"


def tab_to(page, selector):
    for _ in range(8):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reached {selector}")


def lock_a_number(page, number):
    tab_to(page, ".lk-question input")
    page.keyboard.type(number)
    tab_to(page, ".lk-question button")
    page.keyboard.press("Enter")


def test_a_wrong_prediction_is_put_right(tmp_path):
    workspace = tmp_path / "workspace"
    with chromium() as browser, jupyterlab(workspace, tmp_path / "home") as address:
        ledger, page = Ledger(workspace, "0.2"), new_page(browser)
        ledger.lock({"unadvertised_limit": Prediction.now(100)})
        lab = Notebook(page, address, "0.2_evidence.ipynb")
        lab.run_through("reveal-unadvertised_limit")
        until(lambda: ledger.read().observed)
        lab.wait_until_saved()
        before = ledger.path.read_bytes()

        lab.command("docmanager:open", path="review.ipynb")
        lab.wait_for_kernel()
        lab.run_through(CELL)
        cell = lab.cell(CELL)
        expect(cell).to_contain_text("full bucket of 25 tokens")
        assert violations(cell.locator(".jp-OutputArea")) == []
        cell.get_by_role("button", name="Skip for now").focus()
        lock_a_number(page, "40")

        expect(cell).to_contain_text("Starting the lab's servers")
        lab.command("notebook:interrupt-kernel")
        expect(cell).to_contain_text("Stopped, so your answer was not counted")
        page.keyboard.press("Enter")
        expect(cell).to_contain_text("✗ Not what you predicted")
        expect(cell.get_by_role("button", name="Next question")).to_be_focused()
        assert violations(cell.locator(".jp-OutputArea")) == []
        page.keyboard.press("Enter")
        expect(cell).to_contain_text("full bucket of 45 tokens")

        lab.restart_kernel()
        lab.click("Resume the lab", CELL)
        cell.get_by_role("button", name="Skip for now").focus()
        expect(cell).to_contain_text("full bucket of 45 tokens")
        lock_a_number(page, "30")
        expect(cell).to_contain_text("✓ All done")
        assert ledger.path.read_bytes() == before

        lab.cell("review-intro").get_by_role("link", name="glossary").click()
        page.locator(".jp-MarkdownViewer li", has_text="The OPTIONS request").get_by_role("link").click()
        expect(page.get_by_role("heading", name="2. Browsers")).to_be_in_viewport()
