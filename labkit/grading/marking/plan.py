"""Which of a notebook's cells can be left out without changing any mark.

Most of a lab's time goes on its requests, and no exercise depends on them. So a cell is left out if it
only makes requests or is still as it was handed out, unless it shares a variable with a cell that runs.
When in doubt, everything runs. Cells keep their order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from labkit.grading.intake.notebooks import Cell
from labkit.notebook.saved import START_CALL
from labkit.notebook.statements import Statement, parse, split

_STACK = {"stack", "http", "urls"}
_LAB_WITH_STACK = re.compile(r"(?<![\w.-])lab\b(?!\.(check|ask|lock|hint|progress|serve)\b|-)")
_CONSTANT = re.compile(r"""\s*\w+ = ("[^"]*"|'[^']*'|\d+)\s*""")
# Through any of these, a cell can read or change what others do without naming their variables.
_INDIRECT = {
    "open", "globals", "locals", "vars", "dir", "eval", "exec", "setattr", "get_ipython", "In", "Out", "_",
    "__import__", "os", "sys", "pathlib", "inspect", "importlib", "subprocess", "builtins", "__main__",
    "exit", "quit",
}  # fmt: skip


class _Part:
    """A cell, or one statement of the cell that starts the lab."""

    def __init__(self, cell: Cell, statements: Sequence[Statement], changed: bool) -> None:
        self.cell, self.changed = cell, changed
        self.needs = {name for one in statements for name in one.inputs}
        self.imports = {name: module for one in statements for name, module in one.imports}
        self.assigns = {name for one in statements for name in one.sets - dict(one.imports).keys()}
        self.sets = self.assigns | self.imports.keys()
        self.checks = any("lab" in one.reads and ".check" in one.text for one in statements)
        self.uses_stack = bool(self.needs & _STACK) or any(
            "lab" in one.reads and _LAB_WITH_STACK.search(one.text) for one in statements
        )


def plan(cells: Sequence[Cell], changed: Collection[Cell], exercises: set[str]) -> list[Cell]:
    """`changed` are the cells that differ from the handout's."""
    if any(parse(cell.source) is None or any(one.opaque for one in split(cell.source)) for cell in cells):
        return list(cells)
    parts, constants = _parts(cells, set(changed))
    modules = {name: module for part in parts for name, module in part.imports.items()}

    def indirect(part: _Part) -> bool:
        named = part.needs | {modules[name] for name in (part.needs | part.sets) & modules.keys()}
        alters_a_module = bool(part.assigns & modules.keys() - exercises)
        return alters_a_module or not _INDIRECT.isdisjoint(named)

    if any(part.changed and indirect(part) for part in parts):
        return list(cells)
    times_set = Counter(name for part in parts for name in part.assigns)
    variables = {name for name in times_set if name not in constants or times_set[name] > 1} | exercises
    running = _with_all_they_share(list(_own_work(parts, exercises)), parts, variables, exercises)
    if any(part.uses_stack or indirect(part) for part in running):
        return list(cells)
    kept = groupby((part.cell for part in parts if part in running), key=lambda cell: cell.number)
    return [Cell(number, "\n".join(cell.source for cell in same)) for number, same in kept]


def _parts(cells: Sequence[Cell], changed: set[Cell]) -> tuple[list[_Part], set[str]]:
    """Also returns the opening's names whose values nothing can alter. To a check, `lab` is one."""
    parts, constants = [], {"lab"}
    for cell in cells:
        statements = split(cell.source)
        if not START_CALL.search(cell.source):
            parts.append(_Part(cell, statements, cell in changed))
            continue
        for one in statements:  # Only some of these need a stack.
            part = _Part(Cell(cell.number, one.text), split(one.text), cell in changed)
            parts.append(part)
            constants |= part.assigns if _CONSTANT.fullmatch(one.text) else set()
    return parts, constants


def _own_work(parts: Sequence[_Part], exercises: set[str]) -> Iterator[_Part]:
    """The changed cells, except those that only make a request or look at its result."""
    from_requests: set[str] = set()
    for part in parts:
        is_request = part.uses_stack or not from_requests.isdisjoint(part.needs)
        if is_request:
            from_requests |= part.assigns
        is_answer = part.checks or not exercises.isdisjoint(part.needs | part.sets)
        if part.changed and (is_answer or not is_request):
            yield part


def _with_all_they_share(
    pending: list[_Part], parts: Sequence[_Part], variables: set[str], exercises: set[str]
) -> set[_Part]:
    """Adds each cell that may set what one of these reads, or that reads what one of them sets."""
    setters, readers = defaultdict(list), defaultdict(list)
    for part in parts:
        for name in part.sets:
            setters[name].append(part)
        # The handout's own cells do not alter an answer. They matter to it only if they check it.
        for name in part.needs if part.changed or part.checks else part.needs - exercises:
            readers[name].append(part)
    running: set[_Part] = set()
    while pending:
        if (part := pending.pop()) in running:
            continue
        running.add(part)
        for name in part.needs - (part.imports.keys() - variables):
            pending += setters.pop(name, [])
        for name in (part.needs | part.sets) & variables:
            pending += readers.pop(name, [])  # A cell that reads an object can also alter it.
        for name in part.sets & exercises:
            pending += setters.pop(name, [])  # The last of them gives the final value.
    return running
