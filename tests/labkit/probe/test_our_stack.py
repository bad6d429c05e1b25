"""The probe and the command against the lab's own services."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from labkit.cli import app
from labkit.cli.smoke import smoke
from labkit.errors import LabError
from labkit.probe import probe
from labkit.probe.catalog import KINDS
from stack.launcher import Stack
from stack.launcher.catalog import CORE
from stack.support.ports import bind
from tests.labkit.probe.fake_agent import evidence, ids


@pytest.fixture(scope="module")
def stack():
    with Stack([*CORE, "door", "guard", "studio"]) as running:
        yield running


@pytest.fixture(scope="module")
def secured():
    with Stack(profile="secured") as running:
        yield running


def test_without_send_no_task_is_made_and_no_model_is_called(stack):
    def tasks():
        with closing(sqlite3.connect(stack.state / "incidents.db")) as database:
            return database.execute("select count(*) from tasks").fetchone()

    before = stack.call("model", "calls"), tasks()
    probe(stack.urls["gateway_a2a"], origins=[stack.urls["web"]])
    assert (stack.call("model", "calls"), tasks()) == before


def test_the_raw_agent_has_no_fault(stack):
    assert ids(probe(stack.urls["agent"], send=True)) == {"auth-absent"}


def test_the_gateway_leaves_the_top_level_url_pointing_at_the_agent(stack):
    report = probe(stack.urls["gateway_a2a"], send=True, origins=[stack.urls["web"]])
    assert ids(report) == {"card-bypass", "auth-absent"}
    assert evidence(report, "card-bypass").startswith(f"url is {stack.urls['agent']}")


def test_a_buffer_policy_on_the_gateway_is_noticed(stack):
    stack.load_config(stack.config.replace("a2a: {}", "buffer: { response: {} }\n      a2a: {}"))
    try:
        assert "stream-buffered" in ids(probe(stack.urls["gateway_a2a"], send=True))
    finally:
        stack.reset()


def test_the_secured_profile_needs_its_authority_and_a_token(secured):
    url, ca = secured.urls["gateway_a2a"], secured.credentials.ca
    assert ids(probe(url)) == {"tls-untrusted"}
    assert ids(probe(url, ca=ca)) == {"credentials-refused"}
    report = probe(url, ca=ca, token=secured.token("ops-admin"), origins=[secured.urls["web"]], send=True)
    assert ids(report) == {"card-bypass", "card-protected", "auth-undeclared"}


def test_the_door_the_guard_and_studio(stack):
    assert ids(probe(stack.urls["door"], send=True)) == {"message-refused", "auth-absent"}
    assert ids(probe(stack.urls["guard"], send=True)) == {"auth-absent"}
    assert ids(probe(stack.urls["studio"], send=True)) == {"card-missing"}


def test_the_command_exits_1_on_a_fault_that_is_not_ignored(secured):
    def run(*options):
        arguments = ["probe", secured.urls["gateway_a2a"], "--ca", str(secured.credentials.ca), *options]
        return CliRunner().invoke(app, arguments, env={"LABKIT_PROBE_TOKEN": secured.token("ops-admin")})

    secured.advance_clock(60)
    failed, accepted = run("--json"), run("--ignore", "card-bypass")
    first = json.loads(failed.stdout)["findings"][0]
    assert (failed.exit_code, first["id"], first["severity"], first["lab"]) == (
        1,
        "card-bypass",
        "fault",
        "5.3",
    )
    assert accepted.exit_code == 0 and "Ignored: card-bypass" in accepted.stdout


def test_a_closed_port_is_a_fault():
    with bind(0, listening=False) as closed:
        assert ids(probe(f"http://127.0.0.1:{closed.getsockname()[1]}")) == {"unreachable"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"url": "localhost:3001"}, "must begin with http"),
        ({"url": "http://127.0.0.1:99999"}, "must begin with http"),
        ({"url": "http://me:secret@127.0.0.1"}, "no password"),
        ({"token": "two\nlines"}, "one line"),
        ({"headers": {"no colon here": ""}}, "one line"),
        ({"ca": __file__}, "PEM"),
        ({"jwks": __file__}, "JWKS"),
        ({"origins": ["app.example.com"]}, "not an origin"),
        ({"ignore": ["card-bypas"]}, "Did you mean 'card-bypass'"),
        ({"timeout": 0}, "above zero"),
        ({"message": "Hello"}, "--send"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(elsewhere, options, words):
    with pytest.raises(LabError, match=words):
        probe(**{"url": elsewhere.url} | options)


def test_smoke_passes_and_checks_cors_both_ways():
    steps = {step.tried: step.ok for step in smoke("open")}
    assert all(steps.values())
    assert {"CORS for your pages", "CORS for foreign pages", "A message through the gateway"} <= steps.keys()


def test_the_manual_lists_every_finding_as_the_probe_reports_it():
    manual = (Path(__file__).parents[3] / "docs/probe.md").read_text("utf-8")
    rows = re.findall(r"^\| `([a-z-]+)` \| (\w+) \| .+ \| ([\d.]+) \|$", manual, re.MULTILINE)
    assert rows == [(name, kind.severity, kind.lab) for name, kind in KINDS.items()]
