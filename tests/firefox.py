"""The system's Firefox. Playwright drives only its own build, so this uses Firefox's Marionette protocol."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.browser import TIMEOUT_MS, require, until


@contextmanager
def firefox_page(profile):
    names = (os.environ.get("LABKIT_FIREFOX", "firefox-esr"), "firefox")
    path = require(
        next(filter(None, map(shutil.which, names)), None),
        "Firefox is not on PATH. Install it, or name it in LABKIT_FIREFOX.",
    )
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    port_file = profile / "MarionetteActivePort"
    with (profile / "firefox.log").open("w") as log:
        command = [path, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
        process = subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, stdout=log, stderr=log)
        try:
            port = int(until(lambda: port_file.exists() and port_file.read_text()))
            with (
                socket.create_connection(("127.0.0.1", port)) as connection,
                connection.makefile("rwb") as wire,
            ):
                yield _Page(wire)
        finally:
            process.terminate()
            process.wait(60)


class FirefoxError(Exception):
    pass


class _Page:
    """The few methods of Playwright's `Page` that `Notebook` uses."""

    def __init__(self, wire):
        self._wire = wire
        self._receive()  # The greeting.
        self.call("NewSession", timeouts={"script": TIMEOUT_MS})
        self.call("SetWindowRect", width=1366, height=1000)

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._wire.write(b"%d:%b" % (len(message), message))
        self._wire.flush()
        *_, error, result = self._receive()
        if error:
            raise FirefoxError(error["message"])
        return result

    def _receive(self):
        length = b""
        while (digit := self._wire.read(1)).isdigit():
            length += digit
        return json.loads(self._wire.read(int(length)))

    def goto(self, url):
        self.call("Navigate", url=url)

    def reload(self):
        self.call("Refresh")

    def evaluate(self, function, argument=None):
        return self.call("ExecuteScript", script=f"return ({function})(arguments[0])", args=[argument])[
            "value"
        ]

    def wait_for_function(self, function):
        until(lambda: self.evaluate(f"async () => Boolean(await ({function})())"))

    def locator(self, selector):
        """There are no locators: use `Notebook.click` and `Notebook.text`."""

    def click(self, xpath):
        def clicked():
            with suppress(FirefoxError):  # It is not there yet, or something covers it.
                (element,) = self.call("FindElement", using="xpath", value=xpath)["value"].values()
                return self.call("ElementClick", id=element)

        until(clicked)
