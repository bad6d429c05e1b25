"""Check a page's accessibility with axe-core."""

from functools import cache

from playwright.sync_api import Locator

from tests.npm import installed

VERSION = "4.14.1"
RUN = """async (include, exclude) => {
    const found = await axe.run({include, exclude}, {resultTypes: ["violations"], iframes: false});
    return found.violations;
}"""


@cache
def _source():
    folder = installed(f"axe-core-{VERSION}", f"axe-core@{VERSION}")
    return (folder / "node_modules/axe-core/axe.min.js").read_text("utf-8")


def violations(target, exclude=()):
    """The serious and critical violations in a page, a frame, or all that a locator matches. One line each.

    `exclude` lists the CSS selectors of parts to leave out. Pass a frame to check what is inside it.
    """
    parts = target if isinstance(target, Locator) else target.locator(":root")
    parts.first.wait_for(state="attached")
    if not parts.first.evaluate("() => 'axe' in window"):
        # A script element would be refused by the page's content security policy.
        parts.first.evaluate(f"() => {{ const define = undefined; {_source()}\n}}")
    return [
        f"{rule['id']}: {node['html'][:200]}: {' '.join(node['failureSummary'].split())}"
        for rule in parts.evaluate_all(RUN, list(exclude))
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
