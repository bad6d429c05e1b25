"""The launcher writes every config again, so only these tests show agentgateway the text as it was typed."""

import os
import subprocess

from stack.launcher import ConfigError, check_config
from tests.real import BINARY

ONE = "gateways: {default: {port: 3001}}\n"
SCALARS = """1 +1 -1 01 007 0o17 0x1F -0x1F +0x1F 0b11 1_000 1e3 1.0 1. .5 -.5 1e .inf -.inf .Inf .INF
.nan .NaN
yes no on off y true True TRUE tRUE ~ null Null NULL 1:30 2027-01-02 = << '1' "\\u00e9" "\\ud83d\\ude00"
!!str_1 !!int_1 !!int_'1' !!float_1 !!binary_YQ== !!timestamp_2027-01-02 !!set_{a} !mine_a &a_b
$SET ${SET} ${UNSET:-a} ${SET:-a} ${UNSET:-} $UNSET $$ $$SET a$ $-a ${ ${} ${SET $1 $é
${A-B} ${UNSET:-$SET}"""
WHOLE_FILES = [
    "", "{}", "# nothing", "~", "---\n" + ONE, ONE + "...\n", ONE + "---\n" + ONE, "%YAML 1.1\n---\n" + ONE,
    "\ufeff" + ONE, ONE.replace("\n", "\r\n"), ONE + ONE, ONE + "# costs $5", ONE + "# costs $ 5",
    "# yaml-language-server: $schema=x\n" + ONE, "gateways: {1: {port: 3001}}", "gateways: {~: {port: 3001}}",
    "gateways: {default: {port: 3001, port: 3002}}", '{"gateways":\t{"default": {"port": 3001}}}',
    ONE + "routes: [{policies: &p {a2a: {}}}, {policies: *p}]",
    ONE + "routes: [{policies: &p {a2a: {}}}, {policies: {<<: *p, cors: {}}}]",
    ONE + "routes: [{policies: {<<: {a2a: {}}}}]",
]  # fmt: skip


def texts():
    for scalar in SCALARS.split():
        written = scalar.replace("_", " ") if scalar[0] in "!&" else scalar
        yield f"{ONE}routes:\n- name: {written}\n"
        yield f"{ONE}routes:\n- policies:\n    retry:\n      codes: []\n      attempts: {written}\n"
    yield from WHOLE_FILES


def ours_loads(text):
    try:
        check_config(text, {"SET": "2"})
    except ConfigError:
        return False
    return True


def real_loads(text, file):
    file.write_bytes(text.encode())
    command = [BINARY, "--validate-only", "--file", file]
    return subprocess.run(command, env={"SET": "2", "PATH": os.defpath}, capture_output=True).returncode == 0


def test_no_text_loads_here_that_agentgateway_would_refuse(real, tmp_path):
    loads_there = {
        text: real.did(text, real.is_running and real_loads(text, tmp_path / "gateway.yaml"))
        for text in texts()
    }
    loads_here = [text for text in texts() if ours_loads(text)]
    assert len(loads_here) > 50
    assert [text for text in loads_here if not loads_there[text]] == []
