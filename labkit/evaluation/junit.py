"""An evaluation as JUnit XML, which CI systems display. Each run of a case is one test."""

from xml.etree import ElementTree

from labkit.evaluation.report import Report, details

SUITE = "labkit.eval"
# An unverified run is an error and not a skip, because CI systems show a skip as a success.
_ELEMENTS = {"failed": "failure", "unverified": "error"}


def junit_xml(report: Report) -> bytes:
    """The report's own text escapes every character that XML forbids."""
    counts = {
        "tests": str(len(report.outcomes)),
        "failures": str(report.counts["failed"]),
        "errors": str(report.counts["unverified"]),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=SUITE, skipped="0")
    for outcome in report.outcomes:
        test = ElementTree.SubElement(suite, "testcase", classname=SUITE, name=report.name(outcome))
        if not outcome.passed:
            message = ", ".join(check.name for check in outcome.checks if not check.ok)
            problem = ElementTree.SubElement(
                test,
                _ELEMENTS[outcome.verdict],
                type=outcome.verdict,
                message=f"{outcome.verdict}: {message}",
            )
            problem.text = "\n".join(details(outcome))
    ElementTree.SubElement(suite, "system-out").text = "\n".join(report.summary())
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
