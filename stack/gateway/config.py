"""Read a config: expand its variables, check every key, and report all its problems with their lines."""

import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stack.gateway.document import Document, Place
from stack.gateway.expressions import Expression
from stack.gateway.schema import Address, Section
from stack.launcher.variables import expand
from stack.support.errors import ConfigError, StackError
from stack.support.yamlfile import lines_of, load_yaml

MAX_PROBLEMS_SHOWN = 30
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_PLAIN_WORDS = {
    "missing": "is required",
    "model_type": "should hold keys and values",
    "dict_type": "should hold keys and values",
    "list_type": "should be a list, with `- ` before each item",
    "string_type": "should be text; put it in quotes",
    "int_type": "should be a whole number",
    "bool_type": "should be true or false",
}

Note = tuple[Place, str]


@dataclass(frozen=True)
class Config:
    document: Document
    data: dict[str, Any]  # The YAML as plain values, variables expanded.
    warnings: list[str]


def load(text: str, source: str, variables: Mapping[str, str]) -> Config:
    """`source` names the file in messages. Raises ConfigError with one line for each problem."""
    text = expand(text, source, variables)
    try:
        data = load_yaml(text, source)
    except StackError as error:
        raise ConfigError(_hide_secrets(str(error), variables)) from None
    data = {} if data is None else data

    def written_out(notes: list[Note]) -> list[str]:
        shown = notes[:MAX_PROBLEMS_SHOWN]
        lines = lines_of(text, [place for place, _ in shown]) if shown else []
        return [
            _hide_secrets(f"{source}, line {line}: {_dotted(place)}: {message}.", variables)
            for line, (place, message) in sorted(zip(lines, shown, strict=True), key=lambda pair: pair[0])
        ] + [f"{source}: and {len(notes) - len(shown)} more."] * (len(notes) > len(shown))

    try:
        document = Document.model_validate(data)
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)
        problems = [_explain(error) for error in errors[:MAX_PROBLEMS_SHOWN]]
        raise ConfigError(
            "\n".join(written_out(problems + [((), "")] * (len(errors) - len(problems))))
        ) from None
    values = list(_walk(document, ()))
    if problems := [*document.conflicts(), *_loops(document, values)]:
        raise ConfigError("\n".join(written_out(problems)))
    return Config(document, data, written_out(list(_warnings(values))))


def _hide_secrets(message: str, variables: Mapping[str, str]) -> str:
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:  # A shorter one would be found in ordinary words.
            message = message.replace(value, f"${name}")
    return message


def _explain(error: ErrorDetails) -> Note:
    place = tuple(step for step in error["loc"] if step != "[key]")
    if error["type"] == "extra_forbidden":
        return place, _unknown_key(_section_at(place[:-1]), str(place[-1]))
    if error["input"] is None and error["type"] != "value_error":  # As when its lines are commented out.
        return place, "has no value; give it one, or remove it"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return place, _PLAIN_WORDS.get(error["type"], message.replace(" after validation", ""))


def _unknown_key(section: type[Section], key: str) -> str:
    keys = [str(field.alias) for field in section.model_fields.values()]
    valid = f"the keys here are {', '.join(keys)}" if keys else "no keys belong here"
    if key in section.unsupported.split():
        return f"agentgateway has `{key}`, but the lab's gateway does not implement it; {valid}"
    by_spelling = {name.lower(): name for name in keys}
    if nearest := difflib.get_close_matches(key.lower()[:80], by_spelling, 1):
        return f"unknown field `{key}`; the nearest valid key is `{by_spelling[nearest[0]]}`"
    return f"unknown field `{key}`; check its indentation: {valid}"


def _section_at(place: Place) -> type[Section]:
    section: type[Section] = Document
    for step in place:
        for field in section.model_fields.values():
            if field.alias == step:
                section = next(_sections_in(field.annotation), section)
    return section


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for inner in get_args(annotation):
        yield from _sections_in(inner)


def _walk(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    yield place, value
    if isinstance(value, Section):
        value = {field.alias: getattr(value, name) for name, field in type(value).model_fields.items()}
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if inner is not None:
                yield from _walk(inner, (*place, step))


def _loops(document: Document, values: list[tuple[Place, Any]]) -> Iterator[Note]:
    own_ports = {listener.port for listener in document.listeners}
    for place, value in values:
        if isinstance(value, Address) and value.port in own_ports:
            yield place, f"port {value.port} is the gateway's own; name the port of the service behind it"


def _warnings(values: list[tuple[Place, Any]]) -> Iterator[Note]:
    for place, value in values:
        if isinstance(value, Section) and (warning := value.warning()):
            yield place, warning
        elif isinstance(value, Expression) and value.undefined:
            name = value.undefined[0]
            yield place, f"`{name}` is no variable, so this has no value; text in CEL needs quotes of its own"


def _dotted(place: Place) -> str:
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return steps.removeprefix(".") or "the file"
