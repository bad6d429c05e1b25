"""Which names a cell reads and binds, found without running it."""

import ast
import symtable
import threading
from dataclasses import dataclass, field
from functools import lru_cache

_MAX_PARSED = 200_000
_QUIET_METHODS = {"check", "ask", "lock", "hint", "progress", "outcome"}  # Of `lab`: none uses the stack.
_parsing = threading.Lock()  # Python 3.11 keeps one recursion count for all threads that build trees.


@dataclass
class Names:
    needed: set[str] = field(default_factory=set)  # Read before the cell itself binds them.
    read_later: set[str] = field(default_factory=set)  # Globals that its functions read when called.
    assigned: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)


def parse(source: str) -> ast.Module | None:
    """None for a cell with a magic or a syntax error."""
    try:
        with _parsing:
            return ast.parse(source, "<cell>") if len(source) <= _MAX_PARSED else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@lru_cache(maxsize=512)
def names_in(source: str) -> Names | None:
    """None if the cell could read anything."""
    if (tree := parse(source)) is None:
        return None
    names, certain = Names(), set[str]()
    try:
        for statement in tree.body:
            now, later, bound = _scan(statement, names)
            names.needed |= now - certain
            names.read_later |= later
            if not isinstance(statement, ast.If | ast.Try | ast.For | ast.While | ast.Match):
                certain |= bound
    except (SyntaxError, RecursionError):
        return None
    names.needed |= names.read_later - certain
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.alias) and node.name in ("*", "__main__") for node in nodes):
        return None
    quiet = {id(n.value) for n in nodes if isinstance(n, ast.Attribute) and n.attr in _QUIET_METHODS}
    if all(id(node) in quiet for node in nodes if isinstance(node, ast.Name) and node.id == "lab"):
        names.needed.discard("lab")
    return names


def _scan(statement: ast.stmt, names: Names) -> tuple[set[str], set[str], set[str]]:
    """Adds what a statement binds to `names`. Returns the globals that it reads now and later, and binds."""
    with _parsing:
        table = symtable.symtable(ast.unparse(statement), "<cell>", "exec")
    now = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_referenced()}
    for node in ast.walk(statement):
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            now.add(node.target.id)
    names.imported |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_imported()}
    names.assigned |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()}
    later, scopes = set(), table.get_children()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        later |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    bound = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
    return now | (set() if isinstance(statement, ast.FunctionDef) else later), later, bound
