"""Reads what a tool's schema tells a model about one argument."""

from typing import Any

from labkit.wire.a2a import Json

_TYPES = {"string": str, "integer": int}


def forms_of(schema: Json, argument: str) -> list[Json]:
    """Pydantic writes an optional type as `anyOf`, and an Enum class as a `$ref`."""
    rules = schema.get("properties", {}).get(argument, {})
    named = {f"#/$defs/{name}": form for name, form in schema.get("$defs", {}).items()}
    return [named.get(form.get("$ref", ""), {}) | rules | form for form in rules.get("anyOf", [rules])]


def admits(schema: Json, argument: str, value: str | int | float) -> bool:
    return any(_fits(form, value) for form in forms_of(schema, argument))


def _fits(form: Json, value: Any) -> bool:
    if form.get("type") != "number" and type(value) is not _TYPES.get(str(form.get("type"))):
        return False
    if "enum" in form or isinstance(value, str):
        return form["type"] != "number" and value in form.get("enum", [value])
    return bool(
        form.get("minimum", value) <= value <= form.get("maximum", value)
        and form.get("exclusiveMinimum", value - 1) < value < form.get("exclusiveMaximum", value + 1)
    )
