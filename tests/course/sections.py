"""Runs one question's cells at a time, in a shell of this process."""

import re
from contextlib import contextmanager

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from labkit.course.editions import solved_edition
from labkit.notebook.session import Session


def opening_and_predictions(entry):
    """The code before the first section, and for each question its section's plain cells and then its own."""
    opening = section = []
    predictions, asking = {}, None
    for cell in solved_edition(entry).cells:
        if cell.cell_type != "code":
            section = [] if re.search(r"^## (?!Setting)", cell.source, re.MULTILINE) else section
        elif asked := re.search(r'lab\.ask\("(\w+)"', cell.source):
            asking = asked[1]
            predictions[asking] = [] if section is opening else list(section)
        elif asking:
            predictions[asking].append(cell.source)
            asking = None if f'lab.reveal("{asking}"' in cell.source else asking
        elif not re.search(r"lab\.(check|outcome)\(", cell.source):
            section.append(cell.source)
    return opening, predictions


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
