"""Derives near misses from a solution. Each differs from it in one small way, which its name says."""

import ast
import copy
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from labkit.authoring.draft import answer_in
from labkit.course.exercises import Exercise
from stack.support.errors import StackError
from stack.support.yamlfile import load_yaml

PLAIN_KINDS = ("text", "data")  # An answer of any other kind is code, and its source is edited.
COMPARISONS = {
    "<": ["<=", "!="], "<=": ["<", "=="], ">": [">=", "!="], ">=": [">", "==", "!="], "==": ["!="],
    "!=": ["=="],
}  # fmt: skip
NUMBER_COMPARISONS = {"==": ["<=", ">="], "!=": ["<", ">"]}
OTHER_CHOICES = {
    "strict": ["optional", "permissive"], "failClosed": ["failOpen"], "failOpen": ["failClosed"],
    "reject": ["mask"], "mask": ["reject"], "tokens": ["requests"], "Enabled": ["Disabled"],
}  # fmt: skip
OTHER_KEYS = {"exact": ["pathPrefix"], "allow": ["deny"], "deny": ["allow"], "require": ["allow"]}
_SYMBOLS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_EXPRESSION = re.compile(r"==|!=|<=?|>=?|&&|\|\|| in [\[\w]|\.(startsWith|endsWith|contains)\(")
_COMPARED = re.compile(r"""([\w.\[\]"'-]+) *(==|!=|<=|>=|<|>) *("[^"]*"|'[^']*'|[\w.]+)""")


def near_misses(exercise: Exercise, source: str) -> dict[str, str]:
    """From each name to the Python source that defines that answer."""
    if exercise.takes in PLAIN_KINDS:
        changed = _of_data(exercise.as_json(answer_in(exercise, source)), "")
        found = [(name.lstrip(".: "), f"{exercise.id} = {value!r}") for name, value in changed]
    else:
        found = list(_of_code(source))
    named: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for name, mutant in found:
        if mutant not in named.values():
            counts[name] += 1
            named[name if counts[name] == 1 else f"{name} ({counts[name]})"] = mutant
    return named


def edit_between(exercise: Exercise, source: str, mutant: str) -> str:
    """The lines that differ, once both are laid out in the same way."""

    def lines(code: str) -> list[str]:
        if exercise.takes not in PLAIN_KINDS:
            return ast.unparse(ast.parse(code)).splitlines()
        value = exercise.as_json(answer_in(exercise, code))
        value = (_document_in(value) or value) if isinstance(value, str) else value
        return (value if isinstance(value, str) else yaml.safe_dump(value, sort_keys=False)).splitlines()

    diff = list(difflib.unified_diff(lines(source), lines(mutant), n=2, lineterm=""))
    return "\n".join("..." if line.startswith("@@") else line for line in diff[3:])


def _of_code(source: str) -> Iterator[tuple[str, str]]:
    tree = ast.parse(source)
    for place, node in enumerate(ast.walk(tree)):
        for description, replacement in _replacements(node):
            mutant = copy.deepcopy(tree)
            yield description, ast.unparse(_Replace(list(ast.walk(mutant))[place], replacement).visit(mutant))


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def _replacements(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    def changed(**fields: Any) -> ast.AST:
        new = copy.copy(node)
        vars(new).update(fields)
        return new

    def without(items: list[Any], index: int) -> list[Any]:
        return items[:index] + items[index + 1 :]

    def becomes(*sources: str) -> Iterator[tuple[str, ast.AST]]:
        for source in sources:
            yield f"{_short(node)} -> {source[:70]}", ast.parse(source, mode="eval").body

    match node:
        case ast.Constant(value=bool(flag)):
            yield from becomes(repr(not flag))
        case ast.Constant(value=int() | float() as number):
            yield from becomes(repr(number + 1), repr(number - 1))
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            yield from becomes(*_other_comparisons(left, operator, right))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from becomes(ast.unparse(operand))
        case ast.Call(func=ast.Name(id="all" | "any" | "min" | "max" as name)):
            other = {"all": "any", "any": "all", "min": "max", "max": "min"}[name]
            yield f"{_short(node)} -> {other}", changed(func=ast.Name(other))
        case ast.BoolOp(values=values):
            for index, value in enumerate(values):
                rest = without(values, index)
                yield f"condition {_short(value)} dropped", changed(values=rest) if rest[1:] else rest[0]
        case ast.If(test=test) | ast.IfExp(test=test):
            yield f"if {_short(test)}: never", changed(test=ast.Constant(False))
            yield f"if {_short(test)}: always", changed(test=ast.Constant(True))
        case ast.Assert(test=test):
            yield f"assert {_short(test)} dropped", ast.Pass()
        case ast.comprehension(ifs=conditions):
            for index, condition in enumerate(conditions):
                yield f"filter {_short(condition)} dropped", changed(ifs=without(conditions, index))
        case ast.Dict(keys=keys, values=values):
            for index, (key, value) in enumerate(zip(keys, values, strict=True)):
                smaller = changed(keys=without(keys, index), values=without(values, index))
                yield f"key {_short(key or value)} dropped", smaller
        case ast.List(elts=items, ctx=ast.Load()) | ast.Tuple(elts=items, ctx=ast.Load()) | ast.Set(items):
            for index, item in enumerate(items if items[1:] else []):
                yield f"{_short(item)} dropped from {_short(node)}", changed(elts=without(items, index))


def _other_comparisons(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Iterator[str]:
    one, other = (f"({ast.unparse(side)})" for side in (left, right))
    if not isinstance(left, ast.BoolOp | ast.IfExp | ast.NamedExpr):
        one = one[1:-1]
    if not isinstance(right, ast.BoolOp | ast.IfExp | ast.NamedExpr):
        other = other[1:-1]
    value = right.value if isinstance(right, ast.Constant) else None
    symbol = _SYMBOLS.get(type(operator))
    if symbol:
        numeric = NUMBER_COMPARISONS.get(symbol, []) if type(value) in (int, float) else []
        yield from (f"{one} {new} {other}" for new in COMPARISONS[symbol] + numeric)
    if symbol in ("==", "!=") and (isinstance(value, str) or not isinstance(right, ast.Constant)):
        yield f"{'not ' if symbol == '!=' else ''}str({one}).startswith(str({other}))"
    if isinstance(operator, ast.In | ast.NotIn):
        yield f"{one} {'not in' if isinstance(operator, ast.In) else 'in'} {other}"


def _short(node: ast.AST) -> str:
    return ast.unparse(node)[:70]


def _of_data(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each is a name, and the whole of `value` with one change."""
    if isinstance(value, bool):
        yield f"{path}: {not value}", not value
    elif isinstance(value, int | float):
        yield from ((f"{path}: {number}", number) for number in (value + 1, value - 1))
    elif isinstance(value, dict):
        for key, item in value.items():
            rest = {other: kept for other, kept in value.items() if other != key}
            yield f"{path}.{key} dropped", rest
            yield from ((f"{path}.{key} -> {new}", rest | {new: item}) for new in OTHER_KEYS.get(key, []))
            yield from ((name, value | {key: new}) for name, new in _of_data(item, f"{path}.{key}"))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            before, after = value[:index], value[index + 1 :]
            yield f"{path}[{index}] dropped", before + after
            yield from ((name, [*before, new, *after]) for name, new in _of_data(item, f"{path}[{index}]"))
        if value and isinstance(value[-1], str | int):
            yield from ((f"{path} + {extra}", [*value, extra]) for extra in _one_more(value))
    elif isinstance(value, str) and (document := _document_in(value)):
        yield from ((name, yaml.safe_dump(new, sort_keys=False)) for name, new in _of_data(document, path))
    elif isinstance(value, str) and "\n" in value.strip():
        lines = value.splitlines(keepends=True)
        for index, line in enumerate(lines):
            if line.strip():
                yield f"{path} line {index + 1} dropped", "".join(lines[:index] + lines[index + 1 :])
    elif isinstance(value, str):
        yield from ((f"{path}: {new}", new) for new in _of_text(value))


def _document_in(text: str) -> dict[str, Any] | list[Any] | None:
    """What a text of several lines holds, if it is YAML or JSON."""
    with suppress(StackError):
        if "\n" in text.strip() and isinstance(document := load_yaml(text, "the solution"), dict | list):
            return document
    return None


def _one_more(values: list[Any]) -> list[Any]:
    last = values[-1]
    if isinstance(last, int):
        return [max(value for value in values if isinstance(value, int)) + 1]
    if re.match("https?://", last):
        return ["https://extra.example", f"{last}*"]
    if _EXPRESSION.search(last):
        return [new for new in [re.sub(r"""(["'])[^"']*\1""", r"\1extra\1", last, count=1)] if new != last]
    return ["DELETE" if last.isupper() else "extra"]


def _of_text(text: str) -> Iterator[str]:
    yield from OTHER_CHOICES.get(text, [])
    if duration := re.fullmatch(r"(\d+)(ms|s|m|h)", text):
        scale, unit = {"m": (60, "s"), "h": (3600, "s")}.get(duration[2], (1, duration[2]))
        yield from (f"{int(duration[1]) * scale + step}{unit}" for step in (1, -1))
    if not _EXPRESSION.search(text):
        return

    def instead_of(found: re.Match[str], *parts: str) -> Iterator[str]:
        return (text[: found.start()] + part + text[found.end() :] for part in parts)

    for found in _COMPARED.finditer(text):
        left, symbol, right = found.groups()
        others = COMPARISONS[symbol] + (NUMBER_COMPARISONS.get(symbol, []) if right.isdigit() else [])
        yield from instead_of(found, "true", *(f"{left} {other} {right}" for other in others))
        if right.isdigit():
            yield from instead_of(found, *(f"{left} {symbol} {int(right) + step}" for step in (1, -1)))
        elif symbol == "==" and right[0] in "\"'":
            loose = [f"{left}.{method}({right})" for method in ("startsWith", "endsWith")]
            yield from instead_of(found, *loose, f'{left} in [{right}, "extra"]')
    for found in re.finditer(r"([\w.]+) in \[([^\]]+)\]", text):
        items = [item.strip() for item in found[2].split(",")]
        lists = [[*items, '"extra"'], *([other for other in items if other != item] for item in items)]
        yield from instead_of(found, "true", *(f"{found[1]} in [{', '.join(new)}]" for new in lists))
        yield from instead_of(found, f"[{found[2]}].exists(each, {found[1]}.startsWith(each))")
    for found in re.finditer(r"&&|\|\|", text):
        yield from instead_of(found, "||" if found[0] == "&&" else "&&")
