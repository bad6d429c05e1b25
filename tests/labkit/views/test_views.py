from html.parser import HTMLParser

import httpx
import pandas
import pytest

from labkit import views
from labkit.observe.traffic import Hop
from labkit.views.diff import changed_fields

HOSTILE = '"><script>alert(1)</script><img src=x>'


def response(**options):
    request = httpx.Request("GET", "http://127.0.0.1/", headers={"Authorization": "Bearer made-up-secret"})
    return httpx.Response(200, request=request, **options)


def tags_in(view):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: found.add(tag)
    parser.feed(view._repr_html_())
    return found


@pytest.mark.parametrize(
    "view",
    [
        views.text(HOSTILE),
        views.prose(HOSTILE),
        views.card(HOSTILE, views.folded(HOSTILE, views.code(HOSTILE))),
        views.table([{HOSTILE: HOSTILE}]),
        views.table(pandas.DataFrame({HOSTILE: [HOSTILE, None]})),
        views.facts({HOSTILE: HOSTILE}),
        views.json_diff({HOSTILE: 1}, {HOSTILE: HOSTILE}),
        views.exchange(response(text=HOSTILE, headers={"x-note": HOSTILE}), ["x-*"]),
        views.timeline([{"error": {"message": HOSTILE}}]),
        views.sequence([Hop(0, ("notebook", "gateway", HOSTILE), HOSTILE, 200)]),
    ],
)
def test_text_stays_text_and_has_a_plain_form(view):
    assert not tags_in(view) & {"script", "img"}
    assert "alert(1)" in view.text


def test_an_exchange_hides_credentials_and_names_a_missing_header():
    view = views.exchange(response(), ["access-control-allow-origin"])
    assert "made-up-secret" not in view.text + view.html
    assert "(no access-control-allow-origin header)" in view.text


def test_a_diff_finds_changed_added_and_removed_leaves():
    before = {"same": 1, "list": [{"a": 1}, {"a": 2}], "gone": {}, "type": 1}
    after = {"same": 1, "list": [{"a": 1}, {"a": 3}], "new": None, "type": True}
    assert changed_fields(before, after) == {"list[].a", "gone", "new", "type"}


def test_repeated_requests_share_one_arrow():
    hops = [Hop(n, ("notebook", "gateway"), "GET /", 429 if n > 2 else 200) for n in range(4)]
    assert views.sequence(hops).text.splitlines() == [
        "notebook → gateway: GET / ⇒ 200, 3 times",
        "notebook → gateway: GET / ⇒ 429",
    ]
