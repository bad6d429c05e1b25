"""Read a config: check every key, and report all its problems with their places."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stack.gateway.document import Document
from stack.gateway.expressions import Expression
from stack.gateway.problems import MAX_NOTES, InvalidConfig, Note, Place
from stack.gateway.schema import Address, Section
from stack.support.yamlfile import load_yaml

_PLAIN_WORDS = {
    "missing": "is required",
    "model_type": "should hold keys and values",
    "dict_type": "should hold keys and values",
    "list_type": "should be a list, with `- ` before each item",
    "string_type": "should be text; put it in quotes",
    "int_type": "should be a whole number",
    "bool_type": "should be true or false",
}


@dataclass(frozen=True)
class LoadedConfig:
    document: Document
    warnings: list[Note]


def load(text: str) -> LoadedConfig:
    data = load_yaml(text, "config")
    try:
        document = Document.model_validate(data)
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)
        raise InvalidConfig(list(map(_explain, errors[:MAX_NOTES])), len(errors[MAX_NOTES:])) from None
    values = list(_walk(document, ()))
    if problems := [*document.conflicts(), *_loops(document, values)]:
        raise InvalidConfig(problems)
    document.config.logging.policy(document.frontend_policies)  # Raises if the two conflict.
    return LoadedConfig(document, list(_warnings(values)))


def _explain(error: ErrorDetails) -> Note:
    place = tuple(step for step in error["loc"] if step != "[key]")
    if error["type"] == "extra_forbidden":
        return place, _unknown_key(_section_at(place[:-1]), str(place[-1]))
    if error["input"] is None and error["type"] != "value_error":  # As when its lines are commented out.
        return place, "has no value; give it one, or remove it"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return place, _PLAIN_WORDS.get(error["type"], message.replace(" after validation", ""))


def _unknown_key(section: type[Section], key: str) -> str:
    keys = [str(field.alias) for field in section.model_fields.values() if not field.exclude]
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
