"""Runs one question's cells at a time, in a shell of this process."""

from contextlib import contextmanager

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from labkit.course.editions import solved_edition
from labkit.notebook.session import Session
from labkit.review import sections


def opening_and_predictions(entry):
    return sections.opening_and_predictions(solved_edition(entry))


@contextmanager
def opened(opening, folder, monkeypatch):
    """Yields a way to run cells on the variables of the opening alone. It returns the variables."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("IPYTHONDIR", str(folder))
    monkeypatch.setattr("labkit.notebook.session.prepare_kernel", lambda: None)
    shell, names = InteractiveShell(config=Config(HistoryManager={"enabled": False})), {}

    def run(cells):
        shell.user_ns.update(names)
        for name in shell.user_ns.keys() - names.keys() if names else []:
            del shell.user_ns[name]
        for source in cells:
            shell.run_cell(source).raise_error()
        return shell.user_ns

    try:
        names.update(run(opening))
        yield run
    finally:
        shell.restore_sys_module_state()
        Session._current.close()
