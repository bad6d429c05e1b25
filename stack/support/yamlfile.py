"""The one reader for YAML that users write.

Scalars follow YAML 1.2, as in agentgateway: `no`, `off`, `1:30` and `2027-01-02` stay text.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from stack.support.errors import StackError

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 64
# What the document may grow to once every alias is written out: one for each value and each character.
MAX_EXPANDED_SIZE = 2 * MAX_BYTES

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+)",
    "float": r"[-+]?((\.[0-9]+|[0-9]+\.[0-9]*)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|\.inf)|\.nan",
    "merge": r"<<",
}

# Spaces that come with text copied from a web page or a chat. To YAML they are letters.
_ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000]"
_MEANT_AS_A_SPACE = re.compile(f"(?:^-?|:){_ODD_SPACE}|{_ODD_SPACE}(?:$|#)")
_ODD_SPACE_REMEDY = "a non-breaking or invisible space is here; retype it as a plain space, or quote the text"


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + kind, re.compile(rf"(?:{pattern})\Z")) for kind, pattern in _SCALARS.items()]
    }

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):  # PyYAML raises these for values such as `!!int x`.
            raise _problem(f"this is not a valid {node.tag.removeprefix(_TAG)}", node) from None


def read_yaml(path: Path) -> Any:
    return load_yaml(read_text(path), str(path))


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        _check_size(len(content), str(path))
        return content.decode("utf-8-sig")
    except OSError as error:
        raise StackError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise StackError(f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding.") from None


def load_yaml(text: str, source: str, *, merge_keys: bool = True) -> Any:
    """The document's data, or None if it is empty. `source` names it in errors."""
    _check_size(len(text), source)
    with _as_stack_error(source, text):
        _check_limits(text)
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_keys(root, set(), merge_keys)
        return loader.construct_document(root)


def lines_of(text: str, paths: Sequence[Sequence[str | int]]) -> list[int]:
    """For a document that loads, the line of each path of keys and indexes, or of its nearest parent."""
    root = _Loader(text).get_single_node()
    return [_line_of(root, path) for path in paths]


def _line_of(node: yaml.Node | None, path: Sequence[str | int]) -> int:
    line = 0
    for step in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            named = node = node.value[step]
        elif isinstance(node, yaml.MappingNode) and (pairs := [p for p in node.value if p[0].value == step]):
            named, node = pairs[0]
        else:
            break
        line = named.start_mark.line
    return line + 1


def _check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise StackError(f"{source} is larger than {MAX_BYTES // 2**20} MiB, the limit for a YAML file.")


def _check_limits(text: str) -> None:
    """Measure the document from the parser's events, before anything is built from it."""
    size = 0
    anchors: dict[str | None, tuple[int, int]] = {}  # The size and the depth of what each one names.
    unclosed: list[tuple[str | None, int]] = []
    depths = [0]  # The deepest finished child of each unclosed collection.
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            if not event.style and _MEANT_AS_A_SPACE.search(event.value):
                raise _problem(_ODD_SPACE_REMEDY, event)
            anchors[event.anchor] = (1 + len(event.value), 0)
            size += 1 + len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, size))
            depths.append(0)
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, size_before), depth = unclosed.pop(), depths.pop() + 1
            anchors[anchor] = (size - size_before, depth)
            depths[-1] = max(depths[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _problem("an alias names no finished anchor; quote text that starts with *", event)
            size += anchors[event.anchor][0]
            depths[-1] = max(depths[-1], anchors[event.anchor][1])
        if size > MAX_EXPANDED_SIZE:
            raise _problem(f"aliases expand this file past {MAX_EXPANDED_SIZE // 2**20} MiB", event)
        if len(unclosed) + depths[-1] > MAX_DEPTH:
            raise _problem(f"values are nested more than {MAX_DEPTH} deep", event)


def _check_keys(node: yaml.Node, visited: set[yaml.Node], merge_keys: bool) -> None:
    if isinstance(node, yaml.ScalarNode) or node in visited:
        return
    visited.add(node)
    children = node.value
    if isinstance(node, yaml.MappingNode):
        children = [value for _, value in node.value]
        first: dict[str, yaml.Node] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _problem("a key must be plain text; quote text that starts with { or [", key)
            if key.tag == _TAG + "merge" and not merge_keys:
                raise _problem("agentgateway does not read `<<`; write the keys out", key)
            if first.setdefault(key.value, key) is not key:
                line = first[key.value].start_mark.line + 1
                raise _problem(f"the key `{key.value}` is already set on line {line}", key)
    for child in children:
        _check_keys(child, visited, merge_keys)


def _problem(text: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=place.start_mark)


@contextmanager
def _as_stack_error(source: str, text: str) -> Iterator[None]:
    """PyYAML's own message quotes the line, which may hold a secret."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        last = error.problem_mark.line if error.problem_mark else 0
        first = error.context_mark.line if error.context_mark else last
        lines = text.splitlines()
        # Only the scanner is misled by such a space, and it may not notice until the line after.
        if isinstance(error, yaml.scanner.ScannerError):
            for number in range(max(first - 1, 0), min(last + 1, len(lines))):
                if _MEANT_AS_A_SPACE.search(lines[number].strip(" ")):
                    raise StackError(f"{source}, line {number + 1}: {_ODD_SPACE_REMEDY}.") from None
        problem = str(error.problem)
        if "".join(lines[last : last + 1]).startswith("```"):
            problem = "remove the ``` lines, which belong to the page that this was copied from"
        elif "constructor for the tag" in problem:
            problem = "YAML reads this value as a tag; quote text that starts with !"
        elif "cannot start any token" in problem:
            problem += "; indent with spaces, not tabs, and quote text that starts with @, ` or %"
        if error.context and error.context_mark:
            problem += f" ({error.context} on line {first + 1})"
        raise StackError(f"{source}, line {last + 1}: {problem}.") from None
    except (yaml.YAMLError, UnicodeError):
        raise StackError(f"{source} holds a control character, which YAML does not allow.") from None
