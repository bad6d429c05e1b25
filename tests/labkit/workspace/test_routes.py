"""The routes on the start page."""

from labkit.course.catalog import entries, find
from labkit.workspace.folder import Workspace
from labkit.workspace.routes import ROUTES, hours
from labkit.workspace.start_page import overview


def test_the_whole_course_offers_each_route_with_its_hours(tmp_path):
    Workspace(tmp_path).install(entries().values())
    page = overview(tmp_path).text
    for route in ROUTES:
        (line,) = [line for line in page.splitlines() if route.title in line]
        assert abs(float(line.split("|")[2]) - sum(find(lab).lab.minutes for lab in route.labs) / 60) <= 0.25
        assert all(f"[{lab}]({find(lab).notebook.name})" in line for lab in route.labs)
    assert "Everything" in page
    assert [hours(minutes) for minutes in (5, 44, 46, 240)] == ["0.5", "0.5", "1", "4"]
