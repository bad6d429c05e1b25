"""The probe against the official SDKs' own servers, bare and behind nginx."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

from labkit.probe import probe
from tests.labkit.probe import others
from tests.labkit.probe.fake_agent import ids

AGENTS = {"a2a-sdk": others.python_agent, "@a2a-js/sdk": others.js_agent}
# a2a-sdk runs a 0.3 call whatever its media type. Express parses only JSON.
OWN_FINDINGS = {"a2a-sdk": {"simple-post-runs", "auth-absent"}, "@a2a-js/sdk": {"auth-absent"}}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Every run at once, since each spends its time waiting. A missing tool skips the tests that need it."""
    with ExitStack() as servers, ThreadPoolExecutor(16) as pool:

        def behind_nginx(agent, folder):
            urls = servers.enter_context(others.nginx(agent.result(), folder))
            return dict(zip(urls, pool.map(partial(probe, send=True), urls.values()), strict=True))

        found = {}
        for sdk, start in AGENTS.items():
            agent = pool.submit(servers.enter_context, start())
            bare = pool.submit(lambda agent=agent: probe(agent.result(), send=True))
            proxied = pool.submit(behind_nginx, agent, tmp_path_factory.mktemp("nginx"))
            found[sdk] = {"agent": agent, "bare": bare, "proxied": proxied}
        yield found


@pytest.fixture(params=AGENTS)
def sdk(request):
    return request.param


@pytest.fixture
def url(runs, sdk):
    return runs[sdk]["agent"].result()


@pytest.fixture
def proxied(runs, sdk):
    return runs[sdk]["proxied"].result()


@pytest.mark.parametrize("mode", ["unbuffered", "buffering"])
@pytest.mark.slow
def test_nginx_passes_streams_on_and_leaves_the_card_pointing_past_it(sdk, url, proxied, mode):
    report = proxied[mode]
    assert ids(report) == OWN_FINDINGS[sdk] | {"card-bypass"}
    assert f"{url}/rpc" in report.findings[0].evidence
    assert sum(each.check == "Streams end properly" for each in report.passed) == 4


def test_nginx_that_holds_streams_back_is_noticed(sdk, proxied):
    assert ids(proxied["compressing"]) == OWN_FINDINGS[sdk] | {"card-bypass", "stream-buffered"}
    # nginx forwards each whole chunk of a chunked reply, which uvicorn sends even to HTTP/1.0. Node does not.
    assert ("stream-buffered" in ids(proxied["buffering regardless"])) == (sdk == "@a2a-js/sdk")


def test_every_interface_of_a_plain_server_answers(sdk, runs):
    report = runs[sdk]["bare"].result()
    assert ids(report) == OWN_FINDINGS[sdk]
    answering = {each.check for each in report.passed if "a task that is completed" in each.evidence}
    assert answering == {
        f"{binding} {version} at {path}"
        for version in ("1.0", "0.3")
        for binding, path in (("JSONRPC", "/rpc"), ("HTTP+JSON", "/rest"))
    }


def test_without_send_a_plain_server_has_no_fault(url):
    report = probe(url)
    assert ids(report) == {"auth-absent"}
    assert sum("answers a look-up" in each.evidence for each in report.passed) == 4
