"""Rules for the whole notebook, run from the top as Restart and Run All does."""

import asyncio
import subprocess

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from labkit.authoring.draft import Draft, verdict_on_answer
from labkit.authoring.leaks import secrets_in
from labkit.authoring.problems import Problems, block, cell_named
from labkit.authoring.shell import opened, scratch_handout
from labkit.authoring.time_limit import time_limit
from labkit.course.editions import solved_edition


def handout_earns_nothing(draft: Draft) -> Problems:
    """A starter may fail its check, and a cell that the author forgot may still set the answer."""
    with scratch_handout(draft.entry) as folder, opened(draft.code, folder, draft.timeout_s) as run:
        variables = run([])
        for exercise in draft.exercises:
            with time_limit(draft.timeout_s):
                verdict = verdict_on_answer(exercise, variables.get(exercise.id))
            if verdict.passed or verdict.share:
                yield f"Untouched, it earns points for {exercise.id}. Remove the cell that solves that."


def solved_edition_matches(draft: Draft) -> Problems:
    """It runs in a real kernel, every prediction comes true, and no output shows a secret."""
    notebook = solved_edition(draft.entry)
    stored = {cell.id: _printed(cell) for cell in notebook.cells if cell.get("outputs")}
    if stop := _run(draft, notebook):
        yield stop
        return
    for cell in notebook.cells:
        if found := secrets_in(cell.get("outputs")):
            yield f"{cell_named(cell.source)} shows {' and '.join(found)}. Students hand in their outputs."
        if cell.get("id") in stored and _printed(cell) != stored[cell.id]:
            name = cell.id.removeprefix("outcome-")
            section = "exercises" if name in draft.key.exercises else "predictions"
            yield (
                f"{name} does not turn out as {draft.entry.solution.name} says:{block(_printed(cell))}"
                f"Correct its answer under `{section}`, or else its cells or the module."
            )


def _run(draft: Draft, notebook: NotebookNode) -> str:
    """Fills in the outputs. Returns why the run stopped early, if it did."""
    started: list[NotebookNode] = []
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=draft.timeout_s and round(draft.timeout_s),
        extra_arguments=["--HistoryManager.enabled=False"],
        on_cell_execute=lambda cell, cell_index: started.append(cell),
    )
    client.log.disabled = True  # The problem is reported once, by us.
    with scratch_handout(draft.entry) as folder:
        try:
            asyncio.run(
                client.async_execute(cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
        except CellExecutionError as error:
            return f"{cell_named(started[-1].source)} raised {error.ename}: {error.evalue}"
        except CellTimeoutError:
            return (
                f"{cell_named(started[-1].source)} did not end in time. If it needs longer, raise --timeout."
            )
        except DeadKernelError:
            return f"{cell_named(started[-1].source)} was running when the kernel died."
    return ""


def _printed(cell: NotebookNode) -> str:
    return "".join(output.get("text", "") for output in cell.outputs)
