"""Each finding, beside the nearest setting that is safe."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from labkit.course.editions import solution
from labkit.labs.capstone import faults
from labkit.labs.capstone.team import Team
from labkit.lint import expressions, lint, lint_text
from labkit.lint.catalog import KINDS
from stack.launcher import Credentials
from stack.profiles import PROFILES, profile_path
from tests.labkit.lint.configs import EDITS, SOUND
from tests.labs import LABS

each_edit = pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.id or "safe")
IN_THE_CAPSTONE = {
    "one-shared-identity": "identity-shared",
    "version-header-barred": "cors-version-header",
    "stream-buffered": "stream-buffered",
    "card-not-rewritten": "card-not-rewritten",
    "every-subdomain": "cors-wide",
    "origin-has-the-old-scheme": "cors-wide",
    "caller-picks-the-model": "model-not-pinned",
    "retries-stacked": "retries-stacked",
    "no-tls": "tls-absent",
    "any-audience": "jwt-any-audience",
    "any-team": "rule-loose-match",
    "tools-without-a-token": "auth-optional",
    "model-without-a-key": "auth-optional",
    "guard-minds-case": "guard-minds-case",
    "streams-unguarded": "streams-unguarded",
    "refusals-not-logged": "refusals-not-logged",
    "caller-names-itself": "identity-forgeable",
    "side-route": "side-route",
}
# These are wrong only beside one team's needs, which a config does not state.
NEED_THE_BRIEF = {
    "bucket-too-deep",
    "slow-refill",
    "tools-at-the-wrong-path",
    "withheld-tool-offered",
    "needed-tool-misspelt",
}


def test_a_sound_config_has_no_finding():
    report = lint_text(SOUND)
    assert (report.findings, report.routes, report.ok) == ([], 4, True)


@each_edit
def test_an_edit_brings_its_finding_at_its_line_and_no_other(edit):
    found = [(each.id, each.line) for each in lint_text(edit.config).findings]
    assert found == ([(edit.id, edit.line)] if edit.id else [])


def test_every_finding_is_tested_documented_and_taught_by_a_lab():
    assert {edit.id for edit in EDITS} - {None} == set(KINDS)
    assert {kind.lab for kind in KINDS.values()} <= {entry.id for entry in LABS}
    page = (Path(__file__).parents[3] / "docs" / "lint.md").read_text("utf-8")
    assert re.findall(r"(?m)^\| `([a-z-]+)` \|.*\| (\d\.\d) \|$", page) == [
        (id, k.lab) for id, k in KINDS.items()
    ]


@pytest.mark.skipif("LABKIT_GATEWAY" not in os.environ, reason="LABKIT_GATEWAY names no agentgateway")
def test_agentgateway_loads_the_sound_config_and_every_edit(tmp_path):
    variables = Credentials.open_or_create(tmp_path).variables
    for config in (SOUND, *(edit.config for edit in EDITS)):
        (tmp_path / "config.yaml").write_text(config)
        command = [os.environ["LABKIT_GATEWAY"], "--validate-only", "-f", tmp_path / "config.yaml"]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr + config


@pytest.mark.skipif("AGENTGATEWAY_EXAMPLES" not in os.environ, reason="AGENTGATEWAY_EXAMPLES names no folder")
def test_agentgateways_examples_are_all_read():
    files = Path(os.environ["AGENTGATEWAY_EXAMPLES"]).rglob("*.yaml")
    configs = [
        file for file in files if re.search(r"(?m)^(binds|gateways|llm|mcp):", file.read_text("utf-8"))
    ]
    assert configs
    assert all(lint(config).routes for config in configs)


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_has_no_fault_and_only_the_open_one_admits_anyone(profile):
    report = lint(profile_path(profile))
    assert report.ok
    assert [each.id for each in report.findings].count("auth-absent") == (3 if profile == "open" else 0)


def test_the_capstones_faults_are_found():
    def found(*drawn):
        return {
            (each.id, each.path) for each in lint_text(faults.deployment("ada", drawn)["config"]).findings
        }

    in_the_config = [fault for fault in faults.catalogue(Team.of("ada")) if not fault.slot.isupper()]
    assert {fault.id for fault in in_the_config} == IN_THE_CAPSTONE.keys() | NEED_THE_BRIEF
    for fault in in_the_config:
        if fault.id in IN_THE_CAPSTONE:
            assert IN_THE_CAPSTONE[fault.id] in {name for name, _ in found(fault) - found()}, fault.id


def test_the_capstones_solution_has_no_fault():
    (entry,) = (entry for entry in LABS if entry.id == "9.4")
    names = {}
    exec(solution(entry).exercises["repaired_deployment"], names)
    report = lint_text(names["repaired_deployment"]["config"])
    assert (report.ok, report.routes) == (True, 3)


def test_a_config_in_json_has_the_same_findings():
    for edit in EDITS[::5]:
        as_json = json.dumps(yaml.safe_load(edit.config.replace(": off", ": 'off'")), indent="\t")
        assert [each.id for each in lint_text(as_json).findings] == ([edit.id] if edit.id else [])


COMPARISONS = st.builds(
    "response.code {} {}".format,
    st.sampled_from(["==", "!=", "<", "<=", ">", ">="]),
    st.sampled_from([400, 401, 500]),
)
FILTERS = st.recursive(
    COMPARISONS,
    lambda inner: (
        st.builds("!({})".format, inner)
        | st.builds("({})".format, inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from(["&&", "||"]), inner)
    ),
    max_leaves=6,
)


@given(FILTERS, st.sampled_from([200, 401, 500]))
def test_a_filter_on_the_status_means_what_python_makes_of_it(text, status):
    python = text.replace("!(", "not (").replace("&&", "and").replace("||", "or")
    assert expressions.for_status(text, status) is eval(python.replace("response.code", str(status)))
