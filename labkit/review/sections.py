"""Finds the cells that one question of a lab needs, so that it can run without the others."""

import re

from nbformat import NotebookNode


def opening_and_predictions(notebook: NotebookNode) -> tuple[list[str], dict[str, list[str]]]:
    """The code before the first section, and for each question its section's plain cells and then its own."""
    opening: list[str] = []
    predictions: dict[str, list[str]] = {}
    section, asking = opening, None
    for cell in notebook.cells:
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
