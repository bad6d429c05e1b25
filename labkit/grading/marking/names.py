"""Which names a cell reads and binds, found without running it."""

import ast
import symtable
import threading
from dataclasses import dataclass
from functools import lru_cache

_MAX_PARSED = 200_000
_WITHOUT_STACK = {"check", "ask", "lock", "hint", "progress"}  # Methods of `lab` that no request affects.
_STACK = {"stack", "http", "urls"}
# Through any of these, a cell can read or change what others do without naming their variables.
_INDIRECT = {
    "open",
    "globals",
    "locals",
    "vars",
    "dir",
    "eval",
    "exec",
    "setattr",
    "get_ipython",
    "In",
    "Out",
}
_INDIRECT |= {"_", "__", "__import__", "os", "sys", "pathlib", "Path", "inspect", "importlib", "subprocess"}
_INDIRECT |= {"*", "__main__", "builtins", "exit", "quit"}
_parsing = threading.Lock()  # Python 3.11 keeps one recursion count for all threads that build trees.


@dataclass(frozen=True)
class Names:
    needed: frozenset[str]  # Read before the cell itself binds them, or by its functions when called.
    assigned: frozenset[str]
    imported: frozenset[str]
    altered: frozenset[str]  # Those of which it sets an attribute or an item.
    checks: bool
    uses_stack: bool
    indirect: bool


def parse(source: str) -> ast.Module | None:
    """None for a cell with a magic or a syntax error."""
    try:
        with _parsing:
            return ast.parse(source, "<cell>") if len(source) <= _MAX_PARSED else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@lru_cache(maxsize=4096)
def names_in(source: str) -> Names | None:
    """None if the cell is not plain Python."""
    if (tree := parse(source)) is None:
        return None
    needed, assigned, imported, bound = set[str](), set[str](), set[str](), set[str]()
    for statement in tree.body:
        try:
            with _parsing:
                table = symtable.symtable(ast.unparse(statement), "<cell>", "exec")
        except (SyntaxError, RecursionError):
            return None
        symbols = table.get_symbols()
        needed |= {symbol.get_name() for symbol in symbols if symbol.is_referenced()} - bound
        needed |= _globals_of_inner_scopes(table)
        assigned |= {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
        imported |= {symbol.get_name() for symbol in symbols if symbol.is_imported()}
        if isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom | ast.FunctionDef):
            bound |= {symbol.get_name() for symbol in symbols if symbol.is_local()}
    nodes = list(ast.walk(tree))
    needed |= {n.target.id for n in nodes if isinstance(n, ast.AugAssign) and isinstance(n.target, ast.Name)}
    modules = {n.name for n in nodes if isinstance(n, ast.alias)}
    modules |= {n.module or "" for n in nodes if isinstance(n, ast.ImportFrom)}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    harmless = {id(node.value) for node in attributes if node.attr in _WITHOUT_STACK}
    uses_lab = any(isinstance(n, ast.Name) and n.id == "lab" and id(n) not in harmless for n in nodes)
    targets = [
        n for n in nodes if isinstance(n, ast.Attribute | ast.Subscript) and not isinstance(n.ctx, ast.Load)
    ]
    return Names(
        frozenset(needed),
        frozenset(assigned),
        frozenset(imported),
        altered=frozenset(
            n.id for target in targets for n in ast.walk(target.value) if isinstance(n, ast.Name)
        ),
        checks=any(node.attr == "check" for node in attributes),
        uses_stack=bool(needed & _STACK) or (uses_lab and "lab" in needed),
        indirect=not _INDIRECT.isdisjoint(needed | {module.partition(".")[0] for module in modules}),
    )


def _globals_of_inner_scopes(table: symtable.SymbolTable) -> set[str]:
    names, scopes = set(), table.get_children()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        names |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return names
