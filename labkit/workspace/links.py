"""Takes out the links to labs that a workspace does not have."""

import re
from collections.abc import Collection

from nbformat import NotebookNode

_LINK = re.compile(r"( ?)\[([^\[\]\n]*)\]\((?:\./)?(\d[^\s()#/]*\.ipynb|glossary\.md)(?:#[^\s)]*)?\)")


def linked_from(notebook: NotebookNode) -> set[str]:
    """The names of the labs, and of the glossary, that its text links to."""
    texts = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    return {link[3] for text in texts for link in _LINK.finditer(text)}


def unlink(notebook: NotebookNode, names: Collection[str]) -> None:
    """The words of each link stay, because they are part of a sentence."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK.sub(
                lambda link: link[1] + link[2] if link[3] in names else link[0], cell.source
            )


def with_links_only_to(text: str, names: Collection[str]) -> str:
    """For the glossary, where a link stands alone after each definition."""
    return _LINK.sub(lambda link: link[0] if link[3] in names else "", text)
