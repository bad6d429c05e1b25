import gzip
import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labkit.probe import messages, probe, transport
from tests.labkit.probe.fake_agent import STREAM, evidence, ids, result

ESCAPES = "\x1b]0;owned\x07\x9b2J\u202e\ud800\r<script>alert(1)</script>"


def drip(agent, first):
    yield first
    while not agent.closing.wait(0.02):
        yield b"a"


@pytest.mark.parametrize("first", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_reply_that_drips_for_ever_is_given_up_on(agent, first):
    agent.override = lambda request: (None, {}, drip(agent, first))
    assert "no whole reply within 0.2 s" in evidence(probe(agent.url, timeout=0.2), "unreachable")


@pytest.mark.parametrize(
    ("headers", "body", "words"),
    [
        ({}, itertools.repeat(b" " * 65536), "over 4 MiB"),
        ({"Content-Encoding": "gzip"}, gzip.compress(bytes(20 * 2**20), 1), "over 4 MiB"),
        ({"Content-Encoding": "gzip"}, b"plain", "not valid gzip"),
        ({"Content-Type": "text/html; charset=zlib"}, b"\xff<html>", "<html>"),
        ({}, b"[" * 200_000, "[[["),
    ],
    ids=["endless", "bomb", "false gzip", "false charset", "deep"],
)
def test_a_reply_that_is_no_card_is_reported(agent, headers, body, words):
    agent.override = lambda request: (200, headers, body)
    assert words in evidence(probe(agent.url), "card-missing")


def test_a_crowded_card_costs_few_requests_and_a_short_report(agent):
    agent.advertise(*(f"{agent.url}/{number}" for number in range(2000)))
    agent.card["skills"] = [0] * 100_000
    report = probe(agent.url)
    assert "probe-incomplete" in ids(report)
    assert len(agent.requests) < 40 and len(repr(report)) < 5000


def test_the_probe_stops_at_its_own_limit_and_at_the_servers(agent, monkeypatch):
    agent.on(GetTask=(429, {}, b""))
    assert ids(probe(agent.url, send=True)) == {"rate-limited"}
    assert len(agent.requests) == 2
    monkeypatch.setattr(transport, "MAX_REQUESTS", 1)
    assert ids(probe(agent.url)) == {"probe-incomplete"}
    assert len(agent.requests) == 3


def test_no_output_holds_an_escape_markup_or_the_token(agent):
    token = "secret-" * 60
    agent.card |= {"url": ESCAPES, "preferredTransport": ESCAPES}
    agent.on(GetTask=lambda request: (500, {}, f"{request.headers['Authorization']} \x1b[2J".encode()))
    report = probe(agent.url, token=token)
    assert "(hidden)" in evidence(report, "interface-broken")
    for text in (repr(report), report._repr_html_(), json.dumps(report.as_json())):
        assert text.replace("\n", "").isprintable()
        assert "secret-" not in text
    assert "<script>" not in report._repr_html_()


def test_each_part_of_a_credential_is_hidden_and_a_short_header_garbles_nothing(agent):
    agent.on(GetTask=(500, {}, b"no session first-secret, nor ?b=second%2Fsecret"))
    report = probe(agent.url, headers={"Cookie": "a=first-secret; b=second/secret", "X-Tenant": "1"})
    assert evidence(report, "interface-broken") == (
        "JSONRPC 1.0 at /rpc, asked for a task: HTTP 500 no session (hidden), nor ?b=(hidden)"
    )


def test_a_reply_gives_no_command_to_a_ci_runner(agent):
    agent.override = lambda request: (500, {}, b"::error::x ##[error]y " * 9)
    lines = repr(probe(agent.url)).splitlines()
    assert [line for line in lines if "error" in line]
    assert not [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


KEYS = "url id kind task status state message error code parts text schemes tenant protected name in".split()  # noqa: SIM905
LEAVES = st.sampled_from(
    [None, True, -32001, 1e999, "", "task", "header", "TASK_STATE_FAILED", "http://[", ESCAPES]
)
JSON = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)
FIELDS = ["url", "additionalInterfaces", "signatures", "security", "securitySchemes", "securityRequirements"]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(fields=st.dictionaries(st.sampled_from(FIELDS), JSON), reply=JSON, streamed=JSON)
def test_any_json_gives_a_report(agent, monkeypatch, fields, reply, streamed):
    monkeypatch.setattr(messages, "CANCEL_WAITS_S", (0,))
    agent.card = {key: value for key, value in agent.card.items() if key not in FIELDS} | fields
    agent.card["capabilities"] = {"streaming": True}
    agent.on(
        CancelTask=(200, {}, result(reply)),
        SendStreamingMessage=(200, STREAM, f"data: {json.dumps(result(streamed))}\n\n".encode()),
    )
    report = probe(agent.url, send=True)
    assert "stream-broken" in ids(report) or "parts" in str(streamed) or "state" in str(streamed)
    assert repr(report).replace("\n", "").isprintable()
