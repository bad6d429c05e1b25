"""Runs a lab's cells in a shell of this process, where a rule can read their variables."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from labkit.authoring.problems import cell_named, described
from labkit.authoring.time_limit import time_limit
from labkit.course.catalog import Entry
from labkit.errors import LabError
from labkit.notebook.session import Session

Run = Callable[[Iterable[str]], dict[str, Any]]


@contextmanager
def scratch_handout(entry: Entry) -> Iterator[Path]:
    """A folder with no more than a student has. A run leaves nothing in the author's own."""
    with TemporaryDirectory(prefix="lk-", ignore_cleanup_errors=True) as folder:
        if entry.own_module:
            shutil.copy(entry.own_module, folder)
        yield Path(folder)


@contextmanager
def opened(opening: Iterable[str], folder: Path, timeout_s: float | None = None) -> Iterator[Run]:
    """Yields a way to run cells on the variables of the opening alone. It returns the variables."""
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(folder))
    names: dict[str, Any] = {}

    def run(cells: Iterable[str]) -> dict[str, Any]:
        shell.user_ns.update(names)
        for name in shell.user_ns.keys() - names.keys() if names else []:
            del shell.user_ns[name]
        for source in cells:
            try:
                with time_limit(timeout_s):
                    shell.run_cell(source).raise_error()
            except (Exception, SystemExit) as error:
                raise LabError(f"{cell_named(source)} failed: {described(error)}") from error
        return shell.user_ns

    try:
        with chdir(folder):
            names.update(run(opening))
            yield run
    finally:
        shell.restore_sys_module_state()
        if Session._current:
            Session._current.close()
