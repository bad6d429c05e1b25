"""Stop is safe at any moment. With `--thorough`, over 200 interrupts land, in every lab."""

import json
import re
from random import Random

import pytest

from labkit.course.catalog import find
from labkit.course.editions import solved_edition
from tests.browser import until
from tests.course.kernels import kernel_in, processes_with
from tests.labs import LABS

PER_LAB = 12
QUICK_LAB, QUICK_COUNT = "3.8", 6
KINDS = {
    "start cell": r"labkit\.start\(",
    "restart": r"stack\.(restart|start|kill)\(|ask_without\(|drop_the_line\(",
    "config load": r"load_config\(",
    "check": r"lab\.check\(",
    "replica": r"\.replica\(",
    "stream": r"http\.stream\(|a2a\.stream\(",
    "request": r"stack\.reset\(",
}
# What a learner might run next. Unlike the labs' own cells, it does not begin with `stack.reset()`.
NEXT_CELL = """
def _look_around():
    import json
    from stack.launcher import SERVICES
    for name in lab.stack.pids:
        if name != "gateway":  # A cell may have loaded a config without some of its listeners.
            for key in SERVICES[name].ports:
                lab.http.get(lab.stack.urls[key])
    lab.stack.spans()
    assert (lab.stack.state / "keys").is_dir()
    ports = {key: url.rpartition(":")[2] for key, url in lab.stack.urls.items()}
    print(json.dumps({"pids": lab.stack.pids, "ports": ports}))
_look_around()
"""


def cells_to_stop(cells, count, random):
    """The kinds take turns, so that the rare ones are met too."""
    by_kind = {
        kind: [n for n, cell in enumerate(cells) if re.search(KINDS[kind], cell.source)] for kind in KINDS
    }
    kinds = [kind for kind in KINDS if by_kind[kind]] * count
    return [random.choice(by_kind[kind]) for kind in kinds[:count]]


def stop_during(kernel, source, random):
    """Runs the cell until an interrupt lands in it. The first try can meet what only a first run does."""
    delay = 10 ** random.uniform(-2, 0)
    for _ in range(30):
        ran = kernel.run(source, stop_after_s=delay)
        if ran.was_stopped:
            return ran
        assert not ran.error, ran.traceback
        delay = random.uniform(0.01, 1) * ran.seconds
    pytest.fail(f"No interrupt stopped this cell:\n{source}")


def pytest_generate_tests(metafunc):
    if "entry" in metafunc.fixturenames:
        labs = LABS if metafunc.config.getoption("--thorough") else [find(QUICK_LAB)]
        metafunc.parametrize("entry", labs, ids=lambda entry: entry.id)


@pytest.mark.slow
def test_a_lab_goes_on_after_stop_and_leaves_nothing(entry, tmp_path, request, record_property):
    thorough = request.config.getoption("--thorough")
    random = Random(entry.id)
    cells = [cell for cell in solved_edition(entry).cells if cell.cell_type == "code"]
    planned = cells_to_stop(cells, PER_LAB if thorough else QUICK_COUNT, random)
    with kernel_in(tmp_path) as (kernel, temporary):
        for number, cell in enumerate(cells):
            for _ in range(planned.count(number)):
                if "labkit.start(" in cell.source:
                    stop_during(kernel, cell.source, random)
                    continue
                before = json.loads(kernel.check(NEXT_CELL))
                stop_during(kernel, cell.source, random)
                after = json.loads(kernel.check(NEXT_CELL))
                assert all(before["ports"].get(key, port) == port for key, port in after["ports"].items())
                assert_no_stray_process(kernel, temporary, after["pids"])
            printed = kernel.check(cell.source)
            if cell.outputs:  # The solved edition says how each prediction and check must turn out.
                assert printed == cell.outputs[0].text
    record_property("interrupts", len(planned))


def assert_no_stray_process(kernel, temporary, pids):
    others = [one for one in processes_with(temporary) if one.pid not in (kernel.process.pid, *pids.values())]
    assert [one.ppid() for one in others] == [kernel.process.pid]  # The fork server.
    assert len(list(temporary.iterdir())) == 1  # The lab's state folder.


def start_cell(lab_id):
    return next(cell.source for cell in solved_edition(find(lab_id)).cells if "labkit.start(" in cell.source)


def test_stop_undoes_a_stall_and_a_kill_and_a_killed_kernel_leaves_nothing(tmp_path):
    half_done = """
stack.call("model", "script", behaviour="stall")
stack.kill("tools")
open("waiting", "w").close()
stack.call("model", "wait_for_calls", count=1, timeout_s=600)
"""
    ask = "print(a2a.state(a2a.task(http.post(urls.gateway_a2a, json=a2a.send(QUESTION)))), len(stack.pids))"
    with kernel_in(tmp_path) as (kernel, temporary):
        kernel.check(f"answers = {{}}\n{start_cell('5.3')}")
        assert kernel.run(half_done, stop_once=tmp_path / "waiting").was_stopped
        assert kernel.check(ask) == "completed 5\n"
        kernel.check('stack.kill("tools")')  # A cell that finishes meant what it did.
        assert kernel.check("print(len(stack.pids))") == "4\n"
        kernel.process.kill()
        until(lambda: not processes_with(temporary))


def test_every_lab_imports_labkit_first_because_that_protects_the_other_imports():
    assert [entry.id for entry in LABS if not re.match(r"import labkit\b", start_cell(entry.id))] == []


def test_stop_waits_for_an_import(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\nopen('waiting', 'w').close()\ntime.sleep(0.5)\nwhole = True"
    )
    with kernel_in(tmp_path) as (kernel, _):
        ran = kernel.run("import labkit, time, slow\ntime.sleep(600)", stop_once=tmp_path / "waiting")
        assert ran.was_stopped
        assert kernel.check("print(slow.whole)") == "True\n"
