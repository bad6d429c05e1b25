"""Runs labs headless, through papermill."""

import logging
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import papermill
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from labkit.cli.warm_kernels import ForkedKernel, start_warm_parent
from labkit.course import catalog
from labkit.course.answers import parse_answers
from labkit.course.lab import Lab
from labkit.errors import LabError
from labkit.files import check_writable, write_atomically
from labkit.notebook import saved
from labkit.workspace.folder import Workspace, encode
from stack.launcher import GATEWAY_VARIABLE
from stack.support.json_input import Json

# With the real gateway, a check may wait for several of its refills.
CELL_TIMEOUT_S = 600 if os.environ.get(GATEWAY_VARIABLE) else 120
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Job:
    path: Path
    lab: Lab
    notebook: Json
    answers: dict[str, Any]


@dataclass(frozen=True)
class RunResult:
    path: Path
    seconds: float
    problem: str | None
    reveals_opened: int
    questions: int
    executed: bytes  # The notebook, with its outputs.


def plan(paths: Iterable[Path], answers: Any, out: Path | None) -> list[Job]:
    """Everything that can be refused is refused here, before any kernel starts."""
    jobs = [job for path in paths for job in _jobs(path, answers)]
    if out is not None:
        if repeated := [name for name, count in Counter(job.path.name for job in jobs).items() if count > 1]:
            raise LabError(f"Two notebooks are called {repeated[0]}. Run them into separate --out folders.")
        if any((out / job.path.name).resolve() == job.path.resolve() for job in jobs):
            raise LabError(f"--out {out} would overwrite the notebooks being run. Name another folder.")
        # An update could not tell a run's notebook from the learner's own work.
        if labs := sorted(Workspace(out).manifest.notebooks.keys() & {job.path.name for job in jobs}):
            raise LabError(f"--out {out} would overwrite that workspace's {labs[0]}. Name another folder.")
        for job in jobs:
            check_writable(out / job.path.name)
    return jobs


def run_all(jobs: list[Job], workers: int) -> Iterator[RunResult]:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # Each run's problem is reported once, by us.
    # Importing everything takes as long as starting two labs.
    manager = _WarmKernel if len(jobs) > 2 and start_warm_parent() else _QuietKernel
    with TemporaryDirectory(prefix="labkit-run-") as scratch:

        def run(number: int, job: Job) -> RunResult:
            source = Path(scratch, f"{number}.ipynb")
            write_atomically(source, encode(job.notebook))
            return _run(job, source, manager)

        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(run, range(len(jobs)), jobs)


def _jobs(path: Path, answers: Any) -> list[Job]:
    jobs = []
    for file in sorted(path.glob("*.ipynb")) if path.is_dir() else [path]:
        notebook = saved.read_notebook(file)
        if lab_id := saved.lab_started_by(notebook):
            locked = {name: made.answer for name, made in saved.predictions_in(notebook, lab_id).items()}
            lab = catalog.find(lab_id, file.parent).lab
            jobs.append(Job(file, lab, notebook, parse_answers(lab, answers) | locked))
    if not jobs:
        raise LabError(
            f"{path} holds no lab: no notebook there calls labkit.start(). `labkit init DIR` writes them."
        )
    return jobs


def _run(job: Job, source: Path, manager: type[AsyncKernelManager]) -> RunResult:
    began, problem = time.perf_counter(), None
    # papermill marks cells that never ran as completed, and keeps nothing when the kernel dies.
    notebooks: list[NotebookNode] = []
    started: list[NotebookNode] = []
    try:
        papermill.execute_notebook(
            source,
            None,
            parameters={"answers": job.answers} if job.answers else None,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            execution_timeout=CELL_TIMEOUT_S,
            resources={"metadata": {"path": str(job.path.parent)}},
            kernel_manager_class=manager,
            extra_arguments=["--HistoryManager.enabled=False"],
            on_notebook_start=lambda notebook: notebooks.append(notebook),
            on_cell_execute=lambda cell, cell_index: started.append(cell),
        )
        if any(output.output_type == "error" for output in started[-1].outputs):
            problem = "exited, so the notebook stopped early"
    except papermill.PapermillExecutionError as error:
        problem = f"raised {error.ename}: {_COLOUR.sub('', error.evalue)}"
    except CellTimeoutError:
        problem = f"ran for more than {CELL_TIMEOUT_S} s"
    except DeadKernelError:
        problem = "was running when the kernel died"
    if problem:
        problem = f"The cell that begins `{started[-1].source.strip().splitlines()[0][:70]}` {problem}"
    opened = {name for record in saved.records_in(notebooks[0]) for name in record.observed}
    seconds = time.perf_counter() - began
    return RunResult(job.path, seconds, problem, len(opened), len(job.lab.questions), encode(notebooks[0]))


class _QuietKernel(AsyncKernelManager):
    """Keeps the kernel's own output out of the report. papermill has no option for that."""

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class _WarmKernel(AsyncKernelManager):
    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        self.kernel_id = str(uuid4())
        self.provisioner = ForkedKernel(kernel_id=self.kernel_id, kernel_spec=self.kernel_spec, parent=self)
        await super().start_kernel(**options)
