"""Submissions per minute: labkit grade beside nbgrader, otter-grader and a plain papermill loop.

    python benchmarks/grading.py                  # the comparison
    python benchmarks/grading.py --scale 30 300   # labkit alone: time and memory as the class grows
    python benchmarks/grading.py --rescore 300    # an adjustment, then a new weight

Every tool gets the same solved labs, a distinct copy for each student, and no cache. Each is timed from
its command's start to its end, and must give full marks. The others have no sandbox here: otter's would
need Docker. They are installed into throwaway environments, and their kernels run in this one.
"""

import argparse
import csv
import json
import os
import site
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbformat import NotebookNode

from labkit.course.catalog import Entry, find
from labkit.course.editions import check_call, solved_edition

JOBS = os.cpu_count() or 1
Timed = Callable[[], Callable[[], None] | None]  # It may return a check that is no part of its time.


def run(*command: object, cwd: Path, environment: Path | None = None) -> None:
    path = f"{environment / 'bin'}{os.pathsep}" if environment else ""
    variables = os.environ | {"PATH": path + os.environ["PATH"]}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")


def install(package: str, folder: Path) -> Path:
    """An environment with the package, in which labkit and its libraries can be imported too."""
    run("uv", "venv", "--python", sys.executable, "env", cwd=folder)
    run("uv", "pip", "install", "--compile-bytecode", "--python", "env", package, cwd=folder)
    (libraries,) = folder.glob("env/lib/*/site-packages")
    (libraries / "labkit.pth").write_text(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")
    return folder / "env"


def submission(entry: Entry, student: int) -> NotebookNode:
    notebook = solved_edition(entry)
    notebook.cells = [cell for cell in notebook.cells if not cell.id.startswith("outcome-")]
    for cell in notebook.cells:
        if any(check_call(exercise.id) in cell.source for exercise in entry.lab.exercises):
            cell.source = f"author = 'student-{student}'\n{cell.source}"
        # Two students seldom type the same text, so no verdict on text may be shared. Data stays the same.
        for name in (exercise.id for exercise in entry.lab.exercises if exercise.takes == "text"):
            own = f'{name} += "\\n" * {student}\n{check_call(name)}'
            cell.source = cell.source.replace(check_call(name), own)
    return notebook


def assertions(entry: Entry) -> dict[str, str]:
    """For the other tools: each reads the verdict that the notebook's own check has just reached."""
    return {item.id: f"assert lab.outcome({item.id!r}) == 'Passed'" for item in entry.lab.exercises}


def save(notebook: NotebookNode, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def expect_full_marks(table: Path, rows_wanted: int) -> None:
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    if len(rows) != rows_wanted or any(not 0 < float(r["max_score"]) == float(r["score"] or 0) for r in rows):
        sys.exit(f"Not everyone got full marks:\n{table.read_text('utf-8')}")


def labkit(labs: Sequence[Entry], students: int, folder: Path) -> Timed:
    for student in range(students):
        for entry in labs:
            save(submission(entry, student), folder / "class" / f"student-{student}" / entry.notebook.name)

    def grade() -> None:
        run(sys.executable, "-m", "labkit", "grade", "class", "--out", "marks", "--jobs", JOBS, cwd=folder)
        expect_full_marks(folder / "marks" / "grades.csv", students * len(labs))

    return grade


def nbgrader(labs: Sequence[Entry], students: int, folder: Path) -> Timed:
    environment = install("nbgrader", folder)

    def with_tests(entry: Entry, student: int) -> NotebookNode:
        notebook = submission(entry, student)
        for name, source in assertions(entry).items():
            test = {"grade": True, "grade_id": name, "points": 3, "locked": True, "solution": False}
            metadata = {"nbgrader": test | {"schema_version": 3}}
            notebook.cells.append(nbformat.v4.new_code_cell(source, id=f"test-{name}", metadata=metadata))
        return notebook

    (folder / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.timeout = 600\n")
    for entry in labs:
        name = entry.notebook.name
        save(with_tests(entry, 0), folder / "source" / "labs" / name)
        for student in range(students):
            save(with_tests(entry, student), folder / "submitted" / f"student-{student}" / "labs" / name)
    run("nbgrader", "generate_assignment", "labs", cwd=folder, environment=environment)

    def verify() -> None:
        run("nbgrader", "export", cwd=folder, environment=environment)
        expect_full_marks(folder / "grades.csv", students)

    def grade() -> Callable[[], None]:
        run("nbgrader", "autograde", "labs", cwd=folder, environment=environment)
        return verify

    return grade


def otter(labs: Sequence[Entry], students: int, folder: Path) -> Timed:
    environment = install("otter-grader", folder)
    commands = []
    for entry in labs:
        tests = folder / entry.id / "tests"
        tests.mkdir(parents=True)
        for name, source in assertions(entry).items():
            suites = [{"type": "doctest", "cases": [{"code": f">>> {source}", "hidden": False}]}]
            test = {"name": name, "suites": suites}
            (tests / f"{name}.py").write_text(f"OK_FORMAT = True\ntest = {test!r}")
        run("otter", "generate", "-o", "autograder.zip", cwd=tests.parent, environment=environment)
        for student in range(students):
            path = save(submission(entry, student), folder / entry.id / f"{student}" / entry.notebook.name)
            commands.append((path, tests.parent / "autograder.zip"))

    def grade_one(path: Path, autograder: Path) -> None:
        run("otter", "run", "-a", autograder, path, cwd=path.parent, environment=environment)
        tests = [t for t in json.loads((path.parent / "results.json").read_bytes())["tests"] if "score" in t]
        if not tests or any(test["score"] != test["max_score"] for test in tests):
            sys.exit(f"otter did not give full marks: {tests}")

    return lambda: in_parallel(grade_one, commands)


def papermill(labs: Sequence[Entry], students: int, folder: Path) -> Timed:
    paths = []
    for entry in labs:
        for student in range(students):
            notebook = submission(entry, student)
            notebook.cells.append(nbformat.v4.new_code_cell("\n".join(assertions(entry).values())))
            paths.append((save(notebook, folder / f"{student}" / entry.notebook.name),))

    def execute(path: Path) -> None:
        command = [sys.executable, "-m", "papermill", "--no-request-save-on-cell-execute", path, path]
        run(*command, cwd=path.parent, environment=Path(sys.prefix))

    return lambda: in_parallel(execute, paths)


def in_parallel(work: Callable[..., None], arguments: Sequence[tuple[Path, ...]]) -> None:
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda each: work(*each), arguments))


TOOLS = {"labkit": labkit, "nbgrader": nbgrader, "otter": otter, "papermill": papermill}


def measure(tool: str, labs: Sequence[Entry], students: int, memory: bool = False) -> tuple[float, float]:
    """Seconds, and the most memory in MB that the tool's processes held together."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        grade = TOOLS[tool](labs, students, Path(folder))
        began, peak = time.perf_counter(), 0
        running = pool.submit(grade)
        while memory and not running.done():
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_full_info().pss for p in psutil.Process().children(True)))
            time.sleep(0.5)
        verify = running.result()
        seconds = time.perf_counter() - began
        if verify:
            verify()
    return seconds, peak / 2**20


def rescore(labs: Sequence[Entry], students: int) -> None:
    """Each student has every prediction, so that the pages are as long as real ones."""
    with tempfile.TemporaryDirectory() as name:
        folder, first = Path(name), labs[0]
        labkit(labs, students, folder)()
        command = sys.executable, "-m", "labkit"

        def timed(what: str, *arguments: object) -> None:
            began = time.perf_counter()
            run(*command, *arguments, cwd=folder)
            print(f"{students} students, {what}: {time.perf_counter() - began:.2f} s")

        for points in range(3):
            row = f"student-0,{first.id},{first.lab.exercises[0].id},{points},On appeal"
            (folder / "marks/adjustments.csv").write_text(f"student,lab,item,points,comment\n{row}")
            timed("an adjustment", "rescore", "marks")
            (folder / "rubric.yaml").write_text(json.dumps({"labs": {lab.id: points + 2 for lab in labs}}))
            timed("a new weight", "rescore", "marks", "--rubric", "rubric.yaml")
        timed("`grade` with nothing to run", "grade", "class", "--out", "marks")
        timed("`gradebook`", "gradebook", "marks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--labs", nargs="+", default=["5.3"], help="what each submission holds")
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--scale", nargs="+", type=int, metavar="STUDENTS")
    parser.add_argument("--rescore", type=int, metavar="STUDENTS")
    options = parser.parse_args()
    labs = [find(lab) for lab in options.labs]
    print(f"Labs {', '.join(options.labs)} on {JOBS} cores")
    if options.rescore:
        return rescore(labs, options.rescore)
    for students in options.scale or []:
        seconds, peak = measure("labkit", labs, students, memory=True)
        print(
            f"{students:>5} students {seconds:7.1f} s {seconds / students:6.2f} s each {peak:6.0f} MB at most"
        )
    rates = {}
    for tool in [] if options.scale else options.tools:
        runs = 3 if tool == "labkit" else 1  # Its run is so short that a busy moment would decide it.
        seconds = statistics.median(measure(tool, labs, options.students)[0] for _ in range(runs))
        rates[tool] = 60 * options.students / seconds
        how = "one at a time: it has no parallel mode" if tool == "nbgrader" else f"{JOBS} at a time"
        ratio = f"labkit is {rates['labkit'] / rates[tool]:4.1f}x" if "labkit" in rates else ""
        print(
            f"{tool:<10} {options.students} in {seconds:6.1f} s {rates[tool]:6.1f} a minute  {ratio} ({how})"
        )


if __name__ == "__main__":
    main()
