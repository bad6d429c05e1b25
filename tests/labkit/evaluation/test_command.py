import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from labkit.cli import app
from labkit.evaluation.cases import parse_cases, read_cases
from stack.launcher import Stack
from stack.support.errors import StackError

CASES = """
- {id: holds, ask: What is the status of auth?, expect: {tools: get_service_status}}
- {id: breaks, ask: Restart auth., approve: It hangs., expect: {tools: restart_service}}
"""
MAIN = """
import sys
from labkit.cli import main
try:
    main()
finally:
    print([name for name in sys.modules if name.startswith(("stack.agent", "a2a"))], file=sys.stderr)
"""


@pytest.fixture
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.yaml").write_text(CASES)
    return tmp_path / "cases.yaml"


def invoke(*arguments, **options):
    return CliRunner().invoke(app, ["eval", *arguments], catch_exceptions=False, **options)


def test_a_failing_case_exits_1_and_nothing_of_the_agent_is_imported(cases):
    command = [sys.executable, "-c", MAIN, "eval", "--cases", cases, "--output", "new/results.json"]
    environment = os.environ | {"AGENT_WRITES_DISABLED": "true"}
    finished = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
    assert (finished.returncode, finished.stderr) == (1, "[]\n")
    assert "FAILED  breaks" in finished.stdout
    assert "writes are disabled" in finished.stdout
    results = json.loads((cases.parent / "new" / "results.json").read_text())
    assert (results["version"], results["passed"], results["failed"], results["fake_model"]) == (
        1,
        1,
        1,
        True,
    )
    assert results["cases"][0]["result"]["tool_calls"][0]["args"] == {"name": "auth"}


def test_another_model_server_gets_every_call(cases):
    with Stack(["model"]) as other:
        finished = invoke(
            "--cases",
            "cases.yaml",
            "--transport",
            "rest",
            "--model-url",
            other.urls["model"],
            "--model",
            "small",
        )
        assert finished.exit_code == 0
        assert [call["model"] for call in other.call("model", "calls")] == ["small"] * 4


def test_each_repeat_gets_a_new_world_and_a_test_in_the_report(cases):
    cases.write_text(
        "- {id: again, ask: Restart auth., approve: It hangs., expect: "
        "{tools: {name: restart_service, result: {audit_id: 1}}}}"
    )
    environment = {"LABKIT_PROBE_TOKEN": "meant-for-the-probe"}
    finished = invoke("--cases", "cases.yaml", "--repeat", "2", "--junit", "ci.xml", env=environment)
    assert (finished.exit_code, "2 of 2 passed, a pass rate of 100%" in finished.stdout) == (0, True)
    tests = ElementTree.parse("ci.xml").iter("testcase")
    assert [(each.get("name"), len(each)) for each in tests] == [("again, run 1", 0), ("again, run 2", 0)]


def test_the_printed_cases_are_the_bundled_ones():
    assert parse_cases(invoke("--show-cases").stdout) == read_cases()


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["--cases", "absent.yaml"], {}, "Cannot read absent.yaml"),
        (["--cases", "cases.yaml", "--output", "./cases.yaml"], {}, "is the cases file"),
        (["--cases", "cases.yaml", "--junit", "./cases.yaml"], {}, "is the cases file"),
        (["--output", "both", "--junit", "./both"], {}, "a file of its own"),
        (["--token", "secret"], {}, "need --url"),
        (["--model", "small"], {}, "needs --model-url"),
        (["--model-url", "nowhere"], {}, "not an http or https URL"),
        ([], {"AGENT_MCP_URL": "unused"}, "Unset AGENT_MCP_URL"),
        (["--output", "results.json"], {"AGENT_MAX_RETRIES": "many"}, "AGENT_MAX_RETRIES"),
    ],
)
def test_bad_input_is_refused_and_no_file_changes(cases, arguments, environment, message):
    with pytest.raises(StackError, match=message):
        invoke(*arguments, env=environment)
    assert (list(cases.parent.iterdir()), cases.read_text()) == ([cases], CASES)


def test_an_output_that_cannot_be_written_is_found_before_the_run(cases):
    finished = CliRunner().invoke(app, ["eval", "--output", "."])
    assert (type(finished.exception), finished.stdout) == (IsADirectoryError, "")
