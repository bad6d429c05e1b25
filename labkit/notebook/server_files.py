"""Writes a server that a notebook defines as a Python file that runs by itself."""

import ast
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import packages_distributions, version
from typing import NamedTuple

from labkit.errors import LabError, unknown
from labkit.notebook.statements import Statement, parse, split, without_magics

SERVER_PORT = 9999  # A2A's own samples use this one.
_OF_THE_LAB = {"lab", "stack", "http", "urls"}
_FILE = '''\
# /// script
# requires-python = ">=3.11"
# dependencies = [{dependencies}]
# ///
"""Run it with `uv run {name}.py`. It listens on this machine only, on port {port} or on $PORT."""

{code}


if __name__ == "__main__":
    import os

    import uvicorn

    port = int(os.environ.get("PORT", {port}))
    uvicorn.run({name}({url}), host="127.0.0.1", port=port)
'''


class _Served(NamedTuple):
    name: str
    port: int


def server_files(cells: Sequence[str], wanted: Sequence[str] = ()) -> dict[str, str]:
    """The text of each file, by its name. The default is every function that `lab.serve` is given."""
    statements = [statement for cell in cells for statement in split(cell)]
    ports = dict(served for statement in statements for served in _served_by(statement))
    functions = {
        node.name: node for one in statements for node in _nodes(one) if type(node) is ast.FunctionDef
    }
    files = {}
    for name in wanted or [name for name in ports if name in functions]:
        if name not in functions:
            raise unknown("function in the notebook called", name, ports or functions)
        needed = _needed_by(name, cells)
        if used := sorted({read for one in needed for read in one.reads} & _OF_THE_LAB - _set_by(needed)):
            raise LabError(
                f"{name} uses `{used[0]}`, which exists only in a lab. Give it a parameter with a default."
            )
        files[f"{name}.py"] = _FILE.format(
            name=name,
            port=ports.get(name, SERVER_PORT),
            url=_argument_for(functions[name]),
            code=_joined(needed),
            dependencies=", ".join(f'"{requirement}"' for requirement in _requirements(needed)),
        )
    return files


def _nodes(statement: Statement) -> list[ast.stmt]:
    return tree.body if (tree := parse(without_magics(statement.text))) else []


def _served_by(statement: Statement) -> Iterator[_Served]:
    for node in (node for top in _nodes(statement) for node in ast.walk(top)):
        match node:
            case ast.Call(func=ast.Attribute(ast.Name("lab"), "serve"), args=[ast.Name(name), *_]):
                given = next((one.value for one in node.keywords if one.arg == "port"), None)
                port = given.value if isinstance(given, ast.Constant) else None
                yield _Served(name, port if isinstance(port, int) else SERVER_PORT)


def _needed_by(name: str, cells: Sequence[str]) -> list[Statement]:
    """Each variable is taken as it stood when the server's cell last ran, since later cells reuse names."""
    statements = [statement for cell in cells for statement in split(cell)]
    own_cell = max(n for n, cell in enumerate(cells) if name in _set_by(split(cell)))
    end = sum(len(split(cell)) for cell in cells[: own_cell + 1])
    chosen: set[int] = set()
    pending, seen = [name], set(_OF_THE_LAB)
    while pending:
        if (variable := pending.pop()) in seen:
            continue
        seen.add(variable)
        places = [n for n, one in enumerate(statements) if variable in one.sets]
        for place in reversed([n for n in places if n < end] or places):
            chosen.add(place)
            pending += statements[place].reads
            if _replaces(statements[place], variable):
                break
    return [statements[place] for place in sorted(chosen)]


def _replaces(statement: Statement, variable: str) -> bool:
    """Whether the variable's earlier value no longer matters after it."""
    defines = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    if any(isinstance(node, defines) and node.name == variable for node in _nodes(statement)):
        return True
    is_plain = all(isinstance(node, ast.Assign | ast.Import | ast.ImportFrom) for node in _nodes(statement))
    is_a_package = any(isinstance(node, ast.Import) and "." in statement.text for node in _nodes(statement))
    return is_plain and variable not in statement.reads and not is_a_package


def _set_by(statements: Sequence[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.sets}


def _argument_for(function: ast.FunctionDef) -> str:
    """Only `url` is given, so the other parameters need defaults."""
    parameters = function.args
    required = [one.arg for one in parameters.args[: len(parameters.args) - len(parameters.defaults)]]
    pairs = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    if lacking := [
        name for name in required + [one.arg for one, default in pairs if not default] if name != "url"
    ]:
        raise LabError(
            f"Give the parameter `{lacking[0]}` of {function.name} a default, for the file to use."
        )
    takes_url = "url" in [one.arg for one in (*parameters.args, *parameters.kwonlyargs)]
    return 'url=f"http://127.0.0.1:{port}"' * takes_url


def _joined(statements: list[Statement]) -> str:
    """Imports come first, and each definition stands apart."""
    texts = {without_magics(one.text).strip("\n"): _nodes(one) for one in statements}
    imports = [
        text for text, nodes in texts.items() if all(type(n) in (ast.Import, ast.ImportFrom) for n in nodes)
    ]
    return "\n\n\n".join(filter(None, ["\n".join(imports), *(text for text in texts if text not in imports)]))


def _requirements(statements: list[Statement]) -> list[str]:
    """Each library at the version that the lab has."""
    modules = {"uvicorn"}
    for node in (node for one in statements for top in _nodes(one) for node in ast.walk(top)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules |= {
                (getattr(node, "module", None) or alias.name).partition(".")[0] for alias in node.names
            }
    if ours := sorted(modules & {"labkit", "stack"}):
        raise LabError(
            f"The server imports {ours[0]}, so it cannot run by itself. Use public libraries only."
        )
    installed = {**packages_distributions(), "google": ["protobuf"]}  # Many libraries share that package.
    names = {installed[module][0] for module in modules - sys.stdlib_module_names if module in installed}
    extras = {"a2a-sdk": "[http-server]"}
    return [f"{name}{extras.get(name, '')}=={version(name)}" for name in sorted(names)]
