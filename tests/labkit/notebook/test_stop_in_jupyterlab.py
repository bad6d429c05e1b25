import pytest
from playwright.sync_api import expect

from tests.browser import Notebook, chromium, jupyterlab, new_page

pytestmark = pytest.mark.slow

HANGS = """chat = {"model": "any", "messages": [{"role": "user", "content": "Hello"}]}
stack.call("model", "script", behaviour="stall")
stack.kill("tools")
print("Waiting", flush=True)
http.post(urls.gateway_llm + "/v1/chat/completions", json=chat, timeout=None)"""
ASKS = """task = a2a.task(http.post(urls.gateway_a2a, json=a2a.send(QUESTION)))
print("It is", a2a.state(task), len(stack.pids))"""


def test_the_next_cell_works_after_the_stop_button(tmp_path):
    with jupyterlab(tmp_path / "workspace", tmp_path / "home") as address, chromium() as browser:
        notebook = Notebook(new_page(browser), address, "5.3_a2a_gateway.ipynb")
        notebook.run_through("5d02fae5")
        cell_id = notebook.insert_below("5d02fae5")
        cell = notebook.rewrite(cell_id, HANGS, run=False)
        notebook.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-cell') }")
        expect(cell.locator(".jp-OutputArea")).to_contain_text("Waiting")
        notebook.page.locator('.jp-NotebookPanel:visible [data-command="notebook:interrupt-kernel"]').click()
        expect(cell.locator(".jp-OutputArea")).to_contain_text("KeyboardInterrupt")
        expect(notebook.rewrite(notebook.insert_below(cell_id), ASKS)).to_contain_text("It is completed 5")
