from tests.axe import violations
from tests.browser import chromium, new_page

PAGE = """<!doctype html><html lang="en"><title>Test</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'">
<p id="good"><button>Lock</button></p><p id="bad"><button></button></p>"""


def test_axe_finds_a_violation_only_in_the_part_that_it_is_given():
    with chromium() as browser:
        page = new_page(browser)
        page.set_content(PAGE)
        for target in (page, page.locator("#bad"), page.locator("p")):
            (found,) = violations(target)
            assert found.startswith("button-name: <button></button>")
        assert violations(page.locator("#good")) == violations(page, exclude=["#bad"]) == []
