"""Runs labs headless, through papermill."""

import logging
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from labkit.course import catalog
from labkit.course.answers import parse_answers
from labkit.errors import LabError
from labkit.notebook import saved
from labkit.workspace.folder import encode

CELL_TIMEOUT_S = 120
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Job:
    path: Path
    notebook: saved.Json
    answers: dict[str, Any]


@dataclass(frozen=True)
class Run:
    path: Path
    seconds: float
    problem: str | None
    reveals_opened: int
    questions: int


def plan(paths: Iterable[Path], answers: Any, out: Path | None) -> list[Job]:
    """Everything that can be refused is refused here, before any kernel starts."""
    jobs = [job for path in paths for job in _jobs(path, answers)]
    if out is not None:
        if repeated := [name for name, count in Counter(job.path.name for job in jobs).items() if count > 1]:
            raise LabError(f"Two notebooks are called {repeated[0]}. Run them into separate --out folders.")
        if any(job.path.parent.resolve() == out.resolve() for job in jobs):
            raise LabError(f"--out {out} would overwrite the notebooks being run. Name another folder.")
    return jobs


def run_all(jobs: list[Job], out: Path | None, workers: int) -> Iterator[Run]:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # Each run's problem is reported once, by us.
    with TemporaryDirectory(prefix="labkit-run-") as scratch:
        if out is not None:
            out.mkdir(parents=True, exist_ok=True)

        def run(number: int, job: Job) -> Run:
            source = Path(scratch, f"{number}.ipynb")
            source.write_bytes(encode(job.notebook))
            return _run(job, source, out / job.path.name if out else source)

        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(run, range(len(jobs)), jobs)


def _jobs(path: Path, answers: Any) -> list[Job]:
    jobs = []
    for file in sorted(path.glob("*.ipynb")) if path.is_dir() else [path]:
        notebook = saved.read_notebook(file)
        if lab_id := saved.lab_started_by(notebook):
            locked = {name: made.answer for name, made in saved.predictions_in(notebook, lab_id).items()}
            jobs.append(Job(file, notebook, parse_answers(catalog.find(lab_id).lab, answers) | locked))
    if not jobs:
        raise LabError(
            f"{path} holds no lab: no notebook there calls labkit.start(). `labkit init DIR` writes them."
        )
    return jobs


def _run(job: Job, source: Path, target: Path) -> Run:
    began, problem = time.perf_counter(), None
    try:
        papermill.execute_notebook(
            source,
            str(target).replace("{", "{{").replace("}", "}}"),  # papermill treats its paths as templates.
            parameters={"answers": job.answers} if job.answers else None,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            execution_timeout=CELL_TIMEOUT_S,
            resources={"metadata": {"path": str(job.path.parent)}},
            extra_arguments=["--IPKernelApp.log_level=ERROR", "--HistoryManager.enabled=False"],
        )
    except papermill.PapermillExecutionError as error:
        problem = f"{_name(error.source)} raised {error.ename}: {_COLOUR.sub('', error.evalue)}"
    except CellTimeoutError:
        problem = f"A cell ran for more than {CELL_TIMEOUT_S} s."
    except DeadKernelError:
        problem = "The kernel died."
    executed = nbformat.read(target, as_version=4) if target.exists() else nbformat.v4.new_notebook()
    code = [cell for cell in executed.cells if cell.cell_type == "code" and cell.source.strip()]
    unfinished = [cell for cell in code if cell.metadata.get("papermill", {}).get("status") != "completed"]
    if unfinished and not (problem or "").startswith("The cell"):
        problem = f"{problem or 'The notebook stopped early.'} {_name(unfinished[0].source)} did not finish."
    opened = {name for record in saved.records_in(executed) for name in record.observed}
    lab = catalog.find(saved.lab_started_by(job.notebook) or "").lab
    return Run(job.path, time.perf_counter() - began, problem, len(opened), len(lab.questions))


def _name(source: str) -> str:
    return f"The cell that begins `{source.strip().splitlines()[0][:70]}`"
