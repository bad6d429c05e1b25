"""The system's Chromium, and a real JupyterLab for it to open."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from stack.support.ports import bind

TIMEOUT_MS = 120_000
TOKEN = "test-token"
expect.set_options(timeout=TIMEOUT_MS)


def require(found, reason):
    """Skip the test if a tool is missing. In CI, fail it."""
    if not found:
        (pytest.fail if os.environ.get("LABKIT_REQUIRE_TOOLS") else pytest.skip)(reason)
    return found


@contextmanager
def chromium():
    names = (os.environ.get("LABKIT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = require(
        next(filter(None, map(shutil.which, names)), None),
        "Chromium is not on PATH. Install it, or name it in LABKIT_CHROMIUM.",
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()


def new_page(browser, **options):
    page = browser.new_page(**{"viewport": {"width": 1280, "height": 1000}, **options})
    page.set_default_timeout(TIMEOUT_MS)
    return page


@contextmanager
def jupyterlab(workspace, home, base_url="/"):
    """Runs `labkit lab`, with none of this user's Jupyter settings. Yields its address."""
    with bind(0) as spare:
        port = spare.getsockname()[1]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [sys.executable, "-m", "labkit", "lab", str(workspace), "--no-browser"]
    command += ["--ip=127.0.0.1", f"--port={port}", f"--ServerApp.base_url={base_url}"]
    command += [f"--IdentityProvider.token={TOKEN}", "--expose-app-in-browser"]
    home.mkdir(exist_ok=True)
    address = f"http://127.0.0.1:{port}{base_url}"
    with (home / "jupyterlab.log").open("w") as log:
        environment = os.environ | {name: str(home / name) for name in folders}
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            until(lambda: server.poll() is not None or httpx.get(f"{address}api", trust_env=False).is_success)
            assert server.poll() is None, (home / "jupyterlab.log").read_text()
            yield address
        finally:
            server.terminate()
            server.wait(60)


def until(condition):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError("The condition never held.")


class Notebook:
    """A notebook open in JupyterLab."""

    def __init__(self, page, address, name=None, workspace=None):
        """A second tab needs a `workspace`, which is JupyterLab's name for a layout."""
        self.page = page
        lab = f"{address}lab/workspaces/{workspace}" if workspace else f"{address}lab"
        page.goto(f"{lab}/tree/{name}?token={TOKEN}" if name else f"{address}?token={TOKEN}")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def cell(self, cell_id):
        """Scrolls to a cell, because JupyterLab draws only those in view, and returns its locator."""
        self.page.evaluate(
            """async id => {
                const notebook = jupyterapp.shell.currentWidget.content;
                const index = notebook.widgets.findIndex(cell => cell.model.id === id);
                notebook.activeCellIndex = index;
                notebook.widgets[index].node.dataset.cellId = id;
                await notebook.scrollToItem(index, 'start').catch(() => {});
            }""",
            cell_id,
        )
        return self.page.locator(f'.jp-Cell[data-cell-id="{cell_id}"]')

    def text(self, cell_id):
        """What a cell's outputs show."""
        self.cell(cell_id)
        return self.page.evaluate(
            "id => document.querySelector(`[data-cell-id='${id}'] .jp-OutputArea`)?.innerText ?? ''", cell_id
        )

    def wait_for_text(self, cell_id, wanted):
        try:
            until(lambda: wanted in self.text(cell_id))
        except TimeoutError:
            pytest.fail(f"{cell_id} does not show {wanted!r}, but {self.text(cell_id)!r}")

    def click(self, label, cell_id=None):
        """Clicks a button or an option: in a cell, or else in a dialog or the current notebook's toolbar."""
        if cell_id:
            self.cell(cell_id)
            within = f"@data-cell-id='{cell_id}'"
        else:
            current = self.page.evaluate("() => jupyterapp.shell.currentWidget.id")
            within = f"@id='{current}' or contains(@class, 'jp-Dialog-content')"
        control = f"*[self::button or self::label][normalize-space()='{label}']"
        self.page.click(f"//*[{within}]//{control}")

    def reload(self):
        self.page.reload()
        self.wait_for_kernel()

    def restart_kernel(self):
        self.page.evaluate(
            "async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }"
        )
        self.wait_for_kernel()

    def wait_until_saved(self):
        self.wait_for_kernel()
        self.page.wait_for_function("() => !jupyterapp.shell.currentWidget.context.model.dirty")

    def active_cell_id(self):
        return self.page.evaluate("() => jupyterapp.shell.currentWidget.content.activeCell.model.id")

    def cell_ids(self):
        return self.page.evaluate("() => jupyterapp.shell.currentWidget.content.widgets.map(c => c.model.id)")

    def insert_below(self, cell_id):
        self.cell(cell_id)
        self.command("notebook:insert-cell-below")
        ids = self.cell_ids()
        return ids[ids.index(cell_id) + 1]

    def rewrite(self, cell_id, source, run=True):
        cell = self.cell(cell_id)
        self.page.evaluate(
            "text => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(text)",
            source,
        )
        if run:
            self.command("notebook:run-cell")
        return cell

    def run_through(self, cell_id):
        self.cell(cell_id)
        self.command("notebook:run-all-above")
        self.cell(cell_id)
        self.command("notebook:run-cell")

    def save(self):
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.save() }")
