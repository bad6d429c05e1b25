"""Finds what stops the labs from working on this machine."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyter_core.paths import jupyter_path

from labkit.course.catalog import NOTEBOOKS, entries
from labkit.course.trial import Step
from stack.launcher import GATEWAY_VARIABLE, Binary, Stack
from stack.support.errors import StackError


def run_checks() -> Iterator[Step]:
    return (check() for check in (_labs, _kernel, _widgets, _folder, _real_gateway, _stack))


def _labs() -> Step:
    return Step(bool(entries()), "Labs", f"{len(entries())} in {NOTEBOOKS}", "Reinstall a2a-gateway-lab.")


def _kernel() -> Step:
    remedy = f"Run: {sys.executable} -m ipykernel install --sys-prefix"
    try:
        program = KernelSpecManager().get_kernel_spec("python3").argv[0]
    except NoSuchKernel:
        return Step(False, "Kernel", "there is no python3 kernel", remedy)
    # Jupyter reads a bare `python` as the interpreter that it runs in.
    ours = (
        program in ("python", "python3")
        or Path(shutil.which(program) or program).parent == Path(sys.executable).parent
    )
    return Step(ours, "Kernel", f"python3 runs {sys.executable if ours else program}", remedy)


def _widgets() -> Step:
    found = any(
        Path(folder, "@jupyter-widgets", "jupyterlab-manager").is_dir()
        for folder in jupyter_path("labextensions")
    )
    got = f"JupyterLab {'has' if found else 'lacks'} the widget extension"
    return Step(found, "Widgets", got, "Install jupyterlab_widgets where JupyterLab runs.")


def _folder() -> Step:
    remedy = "Work in a folder that you can write to, so that predictions are saved."
    try:
        tempfile.TemporaryFile(dir=Path.cwd()).close()
    except OSError as error:
        return Step(False, "This folder", str(error.strerror), remedy)
    return Step(True, "This folder", "writable", remedy)


def _real_gateway() -> Step:
    chosen = os.environ.get(GATEWAY_VARIABLE)
    if not (name := chosen or shutil.which("agentgateway")):
        return Step(True, "agentgateway", "not on PATH. The labs use the bundled gateway", "")
    try:
        binary = Binary.find(name)
    except StackError as error:
        remedy = f"Set {GATEWAY_VARIABLE} to agentgateway's binary, or unset it."
        return Step(not chosen, "agentgateway", str(error), remedy)
    use = "The labs use it" if chosen else "To use it, add --gateway agentgateway"
    return Step(True, "agentgateway", f"{binary.version} at {binary.path}. {use}", "", binary.warning)


def _stack() -> Step:
    remedy = "Fix the cause above. If a library is missing, run `uv sync`."
    try:
        with Stack(free_ports=False) as stack:
            ports = f"free ports, as {stack.busy_port} is in use" if stack.busy_port else "the course's ports"
            return Step(True, "Stack", f"{', '.join(stack.pids)} start on {ports}", remedy)
    except StackError as error:
        return Step(False, "Stack", str(error), remedy)
