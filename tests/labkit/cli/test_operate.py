import json
import os
import signal
import ssl
import subprocess
import sys

import httpx
import psutil
import pytest

from labkit.wire import a2a
from stack.profiles import PROFILES, profile_path
from tests.labs import gone, labkit


def test_up_prints_its_contract_reports_a_death_and_stops_cleanly(tmp_path, monkeypatch):
    command = [sys.executable, "-m", "labkit", "up", "--json", "--free-ports", "--profile", "secured"]
    command += ["--with", "Studio, guard,door", "--state", tmp_path / "state"]
    monkeypatch.setenv("AGENT_TOOLSDIRECTORY", "as on a GitHub runner")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as up:
        try:
            line = json.loads(up.stdout.readline())
            assert list(line) == ["urls", "pids", "state", "ca"]
            listeners = {"gateway_a2a", "gateway_mcp", "gateway_llm", "metrics", "ready"}
            services = {"agent", "tools", "model", "web", "studio", "guard", "door"}
            assert set(line["urls"]) >= listeners | services
            assert set(line["pids"]) == services | {"gateway"}
            processes = list(map(psutil.Process, line["pids"].values()))
            assert (tmp_path / "state" / "incidents.db").exists()

            token = labkit("token", "ops-admin", "--state", line["state"]).stdout.strip()
            with httpx.Client(verify=ssl.create_default_context(cafile=line["ca"]), timeout=60) as http:
                body, url = a2a.send("What is the status of inventory?"), line["urls"]["gateway_a2a"]
                assert http.post(url, json=body).status_code == 401
                reply = http.post(url, json=body, headers={"Authorization": f"Bearer {token}"})
                assert "degraded" in a2a.answer(a2a.task(reply))

            os.kill(line["pids"]["model"], signal.SIGKILL)
            assert up.stderr.readline() == f"The model (pid {line['pids']['model']}) was killed by SIGKILL.\n"
        finally:
            up.terminate()
        assert up.wait(60) == 0
    assert all(map(gone, processes))


def test_smoke_passes():
    result = labkit("smoke")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Left behind: nothing" in result.stdout


def test_doctor_names_a_kernel_that_belongs_to_another_python(tmp_path):
    (tmp_path / "kernels" / "python3").mkdir(parents=True)
    spec = {"argv": ["/elsewhere/bin/python"], "display_name": "Elsewhere", "language": "python"}
    (tmp_path / "kernels" / "python3" / "kernel.json").write_text(json.dumps(spec))
    result = labkit("doctor", env=os.environ | {"JUPYTER_PATH": str(tmp_path)})
    assert result.returncode == 1
    assert [line for line in result.stdout.splitlines() if line.startswith("FAILED")] == [
        "FAILED  Kernel: python3 runs /elsewhere/bin/python"
    ]
    assert "ok      Stack" in result.stdout


@pytest.mark.parametrize("profile", PROFILES)
def test_the_shipped_profiles_validate_without_a_warning(profile):
    result = labkit("validate", profile_path(profile))
    assert (result.returncode, result.stdout) == (0, f"{profile_path(profile)} is valid.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["validate", "typo.yaml"], "typo.yaml, line 2"),
        (["validate", "missing.yaml"], "No such file"),
        (["validate", "binary.yaml"], "UTF-8"),
        (["up", "--free-ports", "--config", "typo.yaml"], "routes"),
        (["up", "--profile", "closed"], "open or secured"),
        (["up", "--with", "dor"], "no service 'dor'"),
        (["up", "--model-url", "localhost:11434"], "not an http or https URL"),
        (["up", "--state", "typo.yaml"], "as a state folder"),
        (["token", "ops-admin", "--state", "."], "holds no keys"),
        (["init", "typo.yaml"], "Cannot use"),
        (["reset", "5.33"], "Did you mean '5.3'?"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, cause, tmp_path):
    (tmp_path / "typo.yaml").write_text("gateways: {default: {port: 3001}}\nrotues: []\n")
    (tmp_path / "binary.yaml").write_bytes(b"\xff\xfe\x00")
    result = labkit(*arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_help_imports_no_heavy_library():
    script = "import sys, labkit.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"httpx", "pydantic", "aiohttp", "pandas", "IPython", "nbformat"} & set(loaded)
