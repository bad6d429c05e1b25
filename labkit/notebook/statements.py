"""Splits a code cell into statements, and finds the variables that each reads and sets. It runs nothing."""

import ast
import re
import symtable
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from labkit.notebook.saved import code_cells, source_of
from stack.support.json_input import Json

Cell = Json
CHECK_CALL = re.compile(r"""\blab\.check\(\s*(?:name\s*=\s*)?["'](\w+)["']""")
_MAGIC = re.compile(r"(?m)^([ \t]*)(?:%time +|(?:\w+ *= *)?([%!][%!\w].*))")
_NOT_PYTHON = re.compile(r"\s*%%(?!time\b|capture\b)")
_RUNS_OTHER_CODE = re.compile(r"(?m)^\s*%(run|store -r)\b|\bimport +\*|\b(exec|globals)\(")
_LOOKS_LIKE_DEFINITION = re.compile(r"(?m)^(?:(?:async +)?def +|class +|(?=\w+ *[:=]))(\w+)")
_MUTATORS = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "sort", "update"}
_ALWAYS_SETS = (ast.Assign, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_MAX_PARSED = 200_000
_parsing = threading.Lock()  # Python 3.11 keeps one recursion count for all threads that build trees.


@dataclass(frozen=True)
class Statement:
    text: str  # Whole lines, with the comments above them.
    reads: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()  # Those of `reads` whose value can come from another cell.
    definitions: frozenset[tuple[str, str]] = frozenset()  # Each variable that it sets, and the code.
    checks: frozenset[str] = frozenset()  # The exercises that it hands to `lab.check`.
    imports: frozenset[tuple[str, str]] = frozenset()  # Each name that it imports, and from which package.

    @property
    def sets(self) -> set[str]:
        return {name for name, _ in self.definitions}

    @property
    def opaque(self) -> bool:
        """Whether it runs code from elsewhere, which could read or set any variable."""
        return bool(_RUNS_OTHER_CODE.search(self.text))


def statements(*cells: Cell | None) -> list[Statement]:
    """Markdown and raw cells have no statements, because they never run."""
    code = map(source_of, code_cells(cells))
    return [statement for source in code for statement in split(re.sub(r"\r\n?", "\n", source))]


def sources_of(names: Iterable[str], among: list[Statement]) -> set[str]:
    """`names`, and every variable from which their values are made."""
    found = set(names)
    while more := {name for one in among if one.sets & found for name in one.reads} - found:
        found |= more
    return found


def parse(source: str) -> ast.Module | None:
    """Returns None for a cell with a magic or a syntax error."""
    try:
        with _parsing:
            return ast.parse(source, "<cell>") if len(source) <= _MAX_PARSED else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def without_magics(source: str) -> str:
    return _MAGIC.sub(lambda magic: f"{magic[1]}pass" if magic[2] else magic[1], source)


def magics_in(source: str) -> list[str]:
    return [magic for _, magic in _MAGIC.findall(source) if magic]


@lru_cache(maxsize=1024)
def split(source: str) -> tuple[Statement, ...]:
    if _NOT_PYTHON.match(source):
        return (Statement(source),)
    try:
        return tuple(_parsed(source))
    except (SyntaxError, ValueError, RecursionError):
        words = frozenset(re.findall(r"\w+", source))
        definitions = frozenset((name, source) for name in _LOOKS_LIKE_DEFINITION.findall(source))
        return (Statement(source, words, words, definitions, frozenset(CHECK_CALL.findall(source))),)


def _parsed(source: str) -> list[Statement]:
    if (tree := parse(without_magics(source))) is None:
        raise SyntaxError
    groups: list[list[ast.stmt]] = []
    for node in tree.body:
        if groups and node.lineno == groups[-1][-1].end_lineno:  # They are joined by a semicolon.
            groups[-1].append(node)
        else:
            groups.append([node])
    lines, start, found = source.split("\n"), 0, []
    already_set: set[str] = set()
    for group in groups:
        end = group[-1].end_lineno or 0
        text = "\n".join(lines[start : None if group is groups[-1] else end])
        statement, read_when_called = _analysed(group, text)
        found.append(replace(statement, inputs=statement.reads - already_set | read_when_called))
        if all(isinstance(node, _ALWAYS_SETS) for node in group):
            already_set |= statement.sets
        start = end
    return found


def _analysed(group: list[ast.stmt], text: str) -> tuple[Statement, set[str]]:
    """Also returns the variables that its functions read when they are called."""
    code = "\n".join(map(ast.unparse, group))
    with _parsing:
        table = symtable.symtable(code, "<cell>", "exec")
    reads = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_referenced()}
    sets = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()}
    later, scopes = set(), table.get_children()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        shared = [symbol for symbol in scope.get_symbols() if symbol.is_global()]
        later |= {symbol.get_name() for symbol in shared}
        sets |= {symbol.get_name() for symbol in shared if symbol.is_assigned()}
    imported = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_imported()}
    definitions = {(name, _import_of(name, group) or code) for name in imported}
    changed = {name for top in group for node in ast.walk(top) if (name := _changed_in_place(node))}
    changed &= reads | later | sets
    reads |= later | changed
    reads |= {word for magic in magics_in(text) for word in re.findall(r"\w+", magic)}
    definitions |= {(name, code) for name in sets | changed}
    checks = frozenset(CHECK_CALL.findall(code))
    imports = frozenset(pair for top in group for pair in _packages(top) if pair[0] in imported)
    return Statement(text, frozenset(reads), frozenset(), frozenset(definitions), checks, imports), later


def _packages(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    for node in ast.walk(statement):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
            module = getattr(node, "module", None) or alias.name
            yield alias.asname or alias.name.partition(".")[0], module.partition(".")[0]


def _import_of(name: str, group: list[ast.stmt]) -> str | None:
    """The import of this name alone, so that adding another name to the line does not count as a change."""
    for node in group:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name.partition(".")[0]) == name:
                    return f"import {getattr(node, 'module', '')} {alias.name}"
    return None


def _changed_in_place(node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            target: ast.expr = node
        case ast.AugAssign():
            target = node.target
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name) as method)) if name in _MUTATORS:
            target = method
        case _:
            return None
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else None
