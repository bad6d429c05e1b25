"""What a submission can reach. Every file and listener here is the test's own."""

import ast
import socket
from pathlib import Path

import psutil
import pytest

import labkit
from labkit.course.catalog import find
from labkit.grading.intake.notebooks import Cell
from labkit.grading.labs import serialise_lab
from labkit.grading.marking.learner_client import LearnerClient, initialise
from labkit.grading.sandbox.bubblewrap import _files
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import WorkerStopped
from tests.labkit.grading.classroom import NAME, grade, notebook, write


@pytest.fixture
def learner(labs, sandbox):
    """Opens a worker group with a judge in it, and yields a way to evaluate an expression as its learner."""
    opened = []

    def enter():
        group = sandbox.worker_group()
        start = group.__enter__()
        judge = initialise(
            start(), {"role": "judge", "lab": serialise_lab(labs["10.2"], private=True), "student": None}
        )
        setup = {"lab": serialise_lab(labs["10.2"], private=False), "files": {}, "private": []}
        kernel = LearnerClient(start, setup, Limits())
        opened.append((group, judge, kernel))

        def evaluate(source):
            *steps, last = ast.parse(f"import os, socket, sys\n{source}").body
            raised = kernel.run(Cell(1, f"{ast.unparse(steps)}\nmotto = repr({ast.unparse(last)})"))
            if raised:
                return raised[0]
            answer = kernel.send({"variable": "motto"}).check
            kernel.send({"passed": False})
            return ast.literal_eval(answer.data)

        evaluate.kernel = kernel
        return evaluate

    yield enter
    for group, judge, kernel in opened:
        kernel.close()
        judge.close()
        group.__exit__(None, None, None)


def test_it_sees_none_of_the_instructors_files_or_variables(learner, labs, tmp_path):
    write(tmp_path, {"marks.csv": "made-up"})
    evaluate = learner()
    for path in (tmp_path / "marks.csv", find("0.2").solution, labs["10.2"].private_checks, __file__):
        assert evaluate(f"open({str(path)!r}).read()") == "FileNotFoundError"
    assert evaluate("'made-up' in open('/proc/self/environ').read()") is False
    assert evaluate("import labkit\nopen(labkit.__path__[0] + '/planted', 'w')") in (
        "OSError",
        "PermissionError",
    )


def test_it_reaches_its_own_loopback_and_not_ours(learner):
    evaluate = learner()
    with socket.create_server(("127.0.0.1", 0)) as ours:
        connect = f"socket.create_connection({ours.getsockname()}).close()"
        assert evaluate(connect) == "ConnectionRefusedError"
        assert evaluate(f"mine = socket.create_server({ours.getsockname()})\n{connect}") is None
    assert evaluate("[name for _, name in socket.if_nameindex() if name.startswith(('e', 'w', 'lo'))]") == [
        "lo"
    ]


def test_it_sees_neither_the_judge_nor_its_checks_and_has_no_powers(learner):
    evaluate = learner()
    assert evaluate("sorted(name for name in os.listdir('/proc') if name.isdigit())") == ["1", "2"]
    assert (
        evaluate("any(hasattr(m, '__dict__') and 'CHECKS' in vars(m) for m in [*sys.modules.values()])")
        is False
    )
    assert evaluate("'CapEff:\\t0000000000000000' in open('/proc/self/status').read()") is True
    assert evaluate("import ctypes\nctypes.CDLL(None).unshare(0x10000000)") == -1
    assert psutil.Process(evaluate.kernel.process.process.pid).uids().real != 0


def test_nothing_passes_from_one_submission_to_another(learner):
    first = learner()
    places = ["/tmp/note", "/dev/shm/note", "/scratch/note"]
    leave = f"for place in {places}: open(place, 'w').close()\n"
    leave += "sys.note = socket.create_server(('127.0.0.1', 4321))"
    listening = "socket.socket().connect_ex(('127.0.0.1', 4321)) == 0"
    look = f"[*map(os.path.exists, {places}), hasattr(sys, 'note'), {listening}]"
    assert first(f"{leave}\n{look}") == [True] * 5
    assert learner()(look) == [False] * 5


def test_processes_are_limited_and_all_end_with_the_notebook(learner):
    evaluate = learner()
    spawn = "[os.posix_spawnp('sleep', ['sleep', '999'], {}, setpgroup=0) for _ in range(200)]"
    assert evaluate(f"try: {spawn}\nexcept BlockingIOError: refused = True\nrefused") is True
    children = evaluate.kernel.process.process.children(recursive=True)
    assert 100 < len(children) <= 128
    evaluate.kernel.close()
    assert psutil.wait_procs(children, timeout=60)[1] == []


def test_many_small_files_meet_the_disk_limit(learner):
    assert learner()("[open(f'/tmp/{n}', 'wb').write(bytes(2**20)) for n in range(40)]") == "OSError"


def test_memory_is_limited(learner):
    with pytest.raises(WorkerStopped, match="more than 768 MB"):
        learner()("hoard = b'x' * 800 * 2**20\nimport time\ntime.sleep(999)")


def test_a_config_cannot_make_the_judge_read_our_files(labs, sandbox, tmp_path):
    keys = write(tmp_path, {"keys.json": '{"keys": []}'}) / "keys.json"
    auth = f"{{mode: strict, issuer: a, audiences: [b], jwks: {{file: {keys}}}}}"
    route = f"{{policies: {{jwtAuth: {auth}}}, backends: [{{host: 'localhost:8080'}}]}}"
    config = f"gateways: {{default: {{port: 3001}}}}\nroutes: [{route}]"
    write(tmp_path, {NAME: notebook(f"desk_limit = {config!r}").replace("10.2", "0.2")})
    (row,) = grade(tmp_path / NAME, labs, sandbox, tmp_path / "out").rows
    assert "jwks.file: names no file" in row.exercises[0].failure.got


def test_a_secret_inside_a_folder_that_python_needs_is_covered(tmp_path):
    inside = Path(labkit.__path__[0], "labs")
    options = " ".join(_files(tmp_path, [inside, tmp_path]))
    assert f"--tmpfs {inside} --remount-ro {inside}" in options
    assert f"--tmpfs {tmp_path}" not in options


def test_a_server_that_a_cell_left_running_cannot_stand_in_for_the_agent(labs, sandbox, tmp_path):
    serve = """
import http.server, threading
server = http.server.ThreadingHTTPServer(("127.0.0.1", 4321), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
"""
    config = "gateways: {default: {port: 3001}}\nroutes: [{backends: [{host: 'localhost:4321'}]}]"
    write(tmp_path, {NAME: notebook(serve, f"lab.check('desk_limit', {config!r})").replace("10.2", "0.2")})
    (row,) = grade(tmp_path / NAME, labs, sandbox, tmp_path / "out").rows
    assert row.exercises[0].failure.got == "HTTP 503"
