"""Drive the lab's stack from a notebook. Begin with `labkit.start`.

cli                 the `labkit` command
grading             from submissions to marks
labs, workspace     each lab's questions and checks; a learner's folder
review              asks wrong predictions again
notebook            the `lab` object
course              what a lab is made of
probe, evaluation   tools that need no lab, as are lint and export
views               what learners look at
observe, wire       a running stack's records; the protocols as a client sees them
files, errors       safe writes; the error that is shown as a message
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from labkit.notebook.imports import protect_imports

if TYPE_CHECKING:
    from labkit.notebook.session import Session
    from labkit.views import View

__all__ = ["overview", "start"]

protect_imports()  # Here, because a lab's first cell goes on to import much more.


def start(lab: str, answers: Mapping[str, Any] | None = None) -> "Session":
    """Start a lab and its stack. `answers` stands in for the widgets when nobody is there to click."""
    from stack.launcher import warm_up

    warm_up(["model"])  # Every service needs most of its libraries, which can load while ours do.
    from labkit.notebook.session import Session

    return Session.begin(lab, answers)


def overview() -> "View":
    """Every lab in order, with its minutes and your progress in this folder."""
    from pathlib import Path

    from labkit.workspace.start_page import overview

    return overview(Path.cwd())
