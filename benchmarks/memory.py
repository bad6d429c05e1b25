"""Measures the memory of five open labs, on Linux: `uv run python benchmarks/memory.py [LAB ...]`.

PSS divides each shared page among the processes that use it, so its sum is what the machine really spends.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.manager import run_kernel

from labkit.course.catalog import entries
from labkit.notebook import saved
from stack.launcher import CORE, SERVICES

LABS = ["0.2", "2.4", "5.1", "5.3", "5.5"]


def cells_of(file: Path) -> list[str]:
    return [saved.source_of(cell) for cell in saved.code_cells(saved.read_notebook(file)["cells"])]


def execute(kernel: BlockingKernelClient, source: str) -> None:
    reply = kernel.execute_interactive(source, timeout=120, output_hook=lambda message: None)["content"]
    assert reply["status"] == "ok", reply


def report(what: str) -> None:
    sizes, counts = Counter[str](), Counter[str]()
    for kernel in psutil.Process().children():
        for process in (kernel, *kernel.children(recursive=True)):
            depth = len(process.parents()) - len(kernel.parents())
            role = ("kernels", "fork servers", "services")[depth]
            sizes[role] += process.memory_full_info().pss
            counts[role] += 1
    parts = ", ".join(f"{counts[role]} {role} {size / 1e6:.0f}" for role, size in sizes.items())
    print(f"{sizes.total() / 1e6:5.0f} MB  {what}: {parts}", flush=True)


@contextmanager
def solved_labs() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "labkit", "init", folder, "--solved"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield Path(folder)


def floor(labs: list[str]) -> None:
    """What the libraries alone take: each kernel imports its lab's services, and starts none."""
    with ExitStack() as running:
        for lab in labs:
            modules = [SERVICES[name].module for name in entries()[lab].lab.stack.get("services", CORE)]
            kernel = running.enter_context(run_kernel(stderr=subprocess.DEVNULL))
            execute(kernel, f"import labkit.notebook.session, {', '.join(modules)}")
        report("kernels that only import what their labs need")


def main(labs: list[str]) -> None:
    with solved_labs() as folder, ExitStack() as running:
        notebooks = [cells_of(folder / entries()[lab].notebook.name) for lab in labs]
        kernels = [running.enter_context(run_kernel(cwd=folder, stderr=subprocess.DEVNULL)) for _ in labs]
        report("kernels that have run nothing")
        for kernel, cells in zip(kernels, notebooks, strict=True):
            while cells:
                execute(kernel, source := cells.pop(0))
                if "labkit.start(" in source:
                    break
        report("labs that have started")
        for kernel, cells in zip(kernels, notebooks, strict=True):
            for source in cells:
                execute(kernel, source)
        report("labs that have run to their end")


if __name__ == "__main__":
    main(sys.argv[1:] or LABS)
    floor(sys.argv[1:] or LABS)
