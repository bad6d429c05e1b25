"""Runs a learner's cells as IPython would. The grader believes nothing from here but the answers."""

import base64
import os
import sys
import tempfile
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import labkit
from labkit.course.plain_data import as_json
from labkit.grading.labs import unpacked
from labkit.grading.results import readable
from labkit.grading.worker.stand_in import StandIn
from labkit.notebook.kernel import bypass_proxy_for_loopback
from labkit.views.base import shorten


class _Discard(DisplayPublisher):
    def publish(self, *arguments: Any, **options: Any) -> None:
        pass


class _Shell(InteractiveShell):
    """Keeps no output, so a cell that floods it uses no memory."""

    system = InteractiveShell.system_raw  # The usual one needs a terminal device.
    db: Any = {}  # noqa: RUF012  Where %cd and %store keep their state.

    def _tee(self, channel: Any) -> Any:
        return nullcontext()

    def init_display_pub(self) -> None:
        self.display_pub = _Discard(shell=self)

    def init_ipython_dir(self, ipython_dir: str | None) -> None:
        pass  # It would be made now, in the warm parent, where nothing is writable.

    def init_profile_dir(self, profile_dir: Any) -> None:
        self.profile_dir = None

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def showtraceback(self, *arguments: Any, **options: Any) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit


@cache
def shell() -> InteractiveShell:
    config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
    return _Shell.instance(config=config)


class Learner:
    def __init__(self, lab: dict[str, str], files: dict[str, str], confined: bool, observing: bool) -> None:
        os.chdir(tempfile.mkdtemp(prefix="work"))
        for name, content in files.items():
            with suppress(OSError, ValueError):  # A name that this system cannot hold.
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(base64.b64decode(content))
        self._shell = shell()
        self._session = StandIn(unpacked(lab), free_ports=not confined, observing=observing)
        self._functions: dict[str, Any] = {}
        labkit.start = lambda lab, answers=None: self._session.afresh()
        bypass_proxy_for_loopback()
        sys.path.insert(0, "")

    def run(self, source: str) -> dict[str, Any]:
        result = self._shell.run_cell(source, store_history=True)
        error = result.error_before_exec or result.error_in_exec
        handed_in, self._session.handed_in = self._session.handed_in, {}
        return {
            "raised": None if error is None else _described(error),
            "answers": {name: self._packed(name, answer) for name, answer in handed_in.items()},
        }

    def variables(self, names: list[str]) -> dict[str, Any]:
        found = self._shell.user_ns
        return {"answers": {name: self._packed(name, found[name]) for name in names if name in found}}

    def call(self, exercise: str, arguments: list[Any]) -> dict[str, Any]:
        try:
            with self._shell.builtin_trap:  # Lends `display` to the function.
                return {"returned": as_json(self._functions[exercise](*arguments))}
        except (Exception, SystemExit) as error:
            return {"raised": _described(error)}

    def observed(self) -> dict[str, Any]:
        return {"truths": self._session.truths}

    def _packed(self, name: str, answer: Any) -> dict[str, Any]:
        if callable(answer):
            self._functions[name] = answer
            return {"function": True}
        try:
            return {"data": as_json(answer)}
        except (TypeError, ValueError, RecursionError):
            return {
                "other": "value over the size limit" if isinstance(answer, str) else type(answer).__name__
            }


def _described(error: BaseException) -> list[str]:
    return [type(error).__name__, readable(shorten(error, 1000))]
