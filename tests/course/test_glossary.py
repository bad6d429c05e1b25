"""The glossary and the labs agree: a lab puts a term in bold where it defines it."""

import re
from urllib.parse import unquote

from labkit.course.catalog import NOTEBOOKS
from labkit.course.editions import learner_edition
from tests.labs import LABS

ENTRY = re.compile(
    r"- \*\*([^*]+)\*\*(?: \([^)]+\))?: .+\. \[Lab ([\d.]+[a-z]?)(?:, (.+))?\]\(([^#)]+)(?:#(.+))?\)"
)
LINES = [
    line for line in (NOTEBOOKS / "glossary.md").read_text("utf-8").splitlines() if line.startswith("- ")
]
# Bold text that is only stressed, or names a button.
NOT_TERMS = {"answer", "brief", "connect", "five faults", "one", "restart", "shift+enter", "sign"}
SHORT_FORMS = {"budget", "card", "jwt"}


def forms(term):
    term = term.casefold()
    return {term, f"{term}s", re.sub("y$", "ies", term)}


def bold_by_section(entry):
    """What is bold under each heading. The lab's opening has the heading None."""
    found, heading = {None: set()}, None
    for cell in learner_edition(entry).cells:
        for line in cell.source.splitlines() if cell.cell_type == "markdown" else []:
            if match := re.fullmatch(r"#{2,} (.+)", line):
                heading = match[1]
            bold = {text.casefold() for text in re.findall(r"\*\*(.+?)\*\*", line)}
            found.setdefault(heading, set()).update(bold)
    return found


def test_each_link_leads_to_the_section_that_defines_its_term():
    labs, wrong = {entry.notebook.name: (entry.id, bold_by_section(entry)) for entry in LABS}, []
    for line in LINES:
        term, lab_id, title, file, anchor = ENTRY.fullmatch(line).groups()
        real_id, sections = labs[file]
        # JupyterLab makes a heading's anchor by putting a hyphen for each space.
        headings = {(heading or "").replace(" ", "-"): heading for heading in sections}
        heading = headings.get(unquote(anchor or ""), "a heading that is gone")
        named = (lab_id, title) == (real_id, heading and re.sub(r"^\d+\. ", "", heading))
        if not (named and forms(term) & sections[heading]):
            wrong.append(line)
    assert LINES and wrong == []


def test_each_term_that_a_lab_defines_is_in_the_glossary():
    """A new lab is held to this from its first entry, so adding a lab needs no edit here."""
    listed = {form for line in LINES for form in forms(ENTRY.fullmatch(line)[1])}
    linked = [entry for entry in LABS if any(entry.notebook.name in line for line in LINES)]
    bold = {text for entry in linked for texts in bold_by_section(entry).values() for text in texts}
    terms = {text for text in bold if not re.search(r"[.?:…]$|\d minutes", text)}
    assert sorted(terms - listed - NOT_TERMS - SHORT_FORMS) == []


def test_the_terms_are_in_alphabetical_order():
    terms = [ENTRY.fullmatch(line)[1].casefold() for line in LINES]
    assert terms == sorted(terms)
