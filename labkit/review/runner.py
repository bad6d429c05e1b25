"""Runs a variant in a new process. Its stack ends with it, so nothing runs while the learner thinks."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from markupsafe import Markup

from labkit.errors import LabError
from labkit.views import View

TIMEOUT_S = 900  # The real gateway's clock cannot be advanced, so some requests wait for minutes.


def observe(workspace: Path, lab_id: str, name: str, number: int) -> tuple[Any, View]:
    """What happened in that variant of the question, and a view of the evidence."""
    with TemporaryDirectory(prefix="lk-", ignore_cleanup_errors=True) as scratch:
        result, log = Path(scratch, "result.json"), Path(scratch, "log")
        arguments = [workspace.resolve(), lab_id, name, number, result]
        with log.open("wb") as output:
            worker = subprocess.Popen(
                [sys.executable, "-m", "labkit.review.worker", *map(str, arguments)],
                cwd=scratch,
                env=os.environ | {"TMPDIR": scratch},  # So that a worker that is killed leaves no folder.
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Stop then reaches only the kernel, which ends the worker below.
            )
            try:
                worker.wait(TIMEOUT_S)
            except subprocess.TimeoutExpired:
                raise LabError(f"The request did not end within {TIMEOUT_S} s.") from None
            finally:
                _end(worker)
        if not result.exists():
            last_words = log.read_text("utf-8", "replace")[-500:]
            raise LabError(f"The request's process ended with code {worker.returncode}. {last_words}".strip())
        report = json.loads(result.read_text("utf-8"))
    if "problem" in report:
        raise LabError(report["problem"])
    return report["truth"], View(Markup(report["html"]), report["text"])


def _end(worker: "subprocess.Popen[bytes]") -> None:
    if worker.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(worker.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        worker.kill()
        worker.wait()
