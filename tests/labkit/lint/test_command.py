import json

import pytest
from typer.testing import CliRunner

from labkit.cli import app
from labkit.errors import LabError
from tests.labkit.lint.configs import SOUND

SECRET = "hunter2-0123456789"
UNSAFE = SOUND.replace("mode: strict # people", "mode: optional")


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, **files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        return CliRunner().invoke(app, ["lint", *files, *options], catch_exceptions=False)

    return run


def test_a_fault_exits_1_with_its_line_fix_and_lab(lint):
    done = lint(good=SOUND, bad=UNSAFE)
    assert done.exit_code == 1
    for words in ("good: 0 faults", "(auth-optional)", "bad:21: routes[0]", "`mode: strict`", "Lab: 5.5"):
        assert words in done.stdout


def test_warnings_and_ignored_faults_exit_0(lint):
    warned = lint(file=SOUND.replace("failClosed", "failOpen"))
    assert (warned.exit_code, "WARNING" in warned.stdout) == (0, True)
    ignored = lint("--ignore", "auth-optional", file=UNSAFE)
    assert ignored.exit_code == 0
    assert ignored.stdout == "file: 0 faults, 0 warnings in 4 routes. Ignored: auth-optional.\n"
    with pytest.raises(LabError, match="Did you mean 'auth-optional'"):
        lint("--ignore", "auth-optinal", file=UNSAFE)


def test_a_file_that_cannot_be_read_exits_2_and_the_others_are_still_checked(lint):
    done = lint("missing", "--json", bad=UNSAFE)
    report = json.loads(done.stdout)
    assert (done.exit_code, report["version"], report["ok"]) == (2, 1, False)
    assert "Cannot read missing" in done.stderr
    assert [each["file"] for each in report["errors"]] == ["missing"]
    (finding,) = report["files"][0]["findings"]
    assert list(finding) == ["id", "line", "path", "evidence", "severity", "title", "fix", "lab"]
    assert (finding["line"], finding["path"]) == (21, "routes[0].policies.jwtAuth.mode")


def test_a_file_from_windows_reads_the_same(lint):
    assert lint(file="\ufeff" + UNSAFE.replace("\n", "\r\n")).stdout == lint(file=UNSAFE).stdout


@pytest.mark.parametrize("written", ["{}", "${{KEY:-{}}}", "*{}", "!{} x", '"{}', "[{}]: x"])
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_secret_is_printed(lint, written, options):
    config = SOUND.replace("$LAB_API_KEY", written.format(SECRET) + " ")
    config = config.replace(
        """'request.method == "POST"'""", f"""'request.headers["x-admin"] == "{SECRET}"'"""
    )
    done = lint(*options, file=config)
    assert done.exit_code in (1, 2)
    assert "hunter2" not in done.stdout + done.stderr
