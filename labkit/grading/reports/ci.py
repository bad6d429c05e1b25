"""JUnit XML, and the Markdown of a GitHub job summary."""

import re
from xml.etree import ElementTree

from labkit.grading.lines import UNDER_REVIEW, lines_of, marks_lost_on
from labkit.grading.results import Results
from labkit.grading.text import number

MAX_SUMMARY_ROWS = 500  # GitHub drops a summary of over 1 MiB.


def junit_xml(results: Results) -> bytes:
    root = ElementTree.Element("testsuites", name=results.title)
    for standing in results.standings:
        suite = ElementTree.SubElement(root, "testsuite", name=standing.student.id)
        for row in standing.rows:
            group = f"{standing.student.id} lab {row.lab}".strip()
            if row.status == "review":
                case = ElementTree.SubElement(suite, "testcase", classname=group, name="review")
                ElementTree.SubElement(case, "error", message=UNDER_REVIEW)
            for line in lines_of(row):
                case = ElementTree.SubElement(suite, "testcase", classname=group, name=line.name)
                if not line.passed:
                    kind = "error" if row.status == "error" else "failure"
                    ElementTree.SubElement(case, kind, message=line.text.partition("\n")[0]).text = line.text
    for element in (root, *root):
        for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def job_summary(results: Results) -> str:
    table = []
    for standing in results.standings:
        for row in standing.rows:
            to_do = marks_lost_on(row) if row.status in ("graded", "review") else row.notes[0]
            score = f"{number(row.score) or '?'} of {number(row.max_score)}"
            cells = [_as_text(standing.student.id), row.lab, score, row.status, _as_text(to_do)]
            table.append(f"| {' | '.join(cells)} |")
    lines = [f"## {_as_text(results.title)}", "", "| Student | Lab | Score | Status | Marks lost on |"]
    lines += ["|---|---|--:|---|---|", *table[:MAX_SUMMARY_ROWS], ""]
    if len(table) > MAX_SUMMARY_ROWS:
        lines += [f"The other {len(table) - MAX_SUMMARY_ROWS:,} rows are in grades.csv.", ""]
    return "\n".join(lines)


def _as_text(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text[:200].split()))
