"""How the model uses a tool that no plan knows. It goes by the tool's name, description and schema alone."""

import re
from typing import Any

from stack.model.answers import DESCRIPTIONS
from stack.model.conversation import Conversation, FunctionCall
from stack.model.subjects import service_in
from stack.support.json_input import Json, dig, objects

MIN_SHARED_WORDS = 2  # One word in common is often chance.
_FILLER = {"and", "are", "can", "for", "from", "has", "its", "please", "that", "the", "this", "with", "you"}
_NUMBER = re.compile(r"(?<![\w.-])\d{1,9}(?![\w-]|\.\d)")


def best_match(conversation: Conversation) -> FunctionCall | None:
    """A call to the tool that shares most words with the question, of those whose arguments it gives."""
    question = conversation.question
    asked = _words(question)
    matches = []
    for tool in conversation.declarations:
        if any(map(FunctionCall(tool["name"]).is_for, DESCRIPTIONS)):
            continue
        shared = len(asked & _words(f"{tool['name']} {tool.get('description') or ''}"))
        if shared >= MIN_SHARED_WORDS and (given := _arguments(question, tool.get("parameters"))) is not None:
            matches.append((shared, FunctionCall(tool["name"], given)))
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in _FILLER}


def _arguments(question: str, schema: Any) -> Json | None:
    """None if the question leaves out a required argument. The model never makes one up."""
    properties, required = dig(schema, "properties"), dig(schema, "required")
    arguments = {}
    for name, rules in properties.items() if isinstance(properties, dict) else ():
        if (value := _value(question, name, _forms(rules, schema))) is not None:
            arguments[name] = value
        elif isinstance(required, list) and name in required:
            return None
    return arguments


def _forms(rules: Any, schema: Json) -> list[Json]:
    """Pydantic writes an optional type as `anyOf`, and an Enum class as a `$ref`."""
    forms = objects([rules, *objects(dig(rules, "anyOf"))])
    return objects([dig(schema, "$defs", str(form.get("$ref")).rpartition("/")[2]) or form for form in forms])


def _value(question: str, name: str, forms: list[Json]) -> Any:
    if choices := [one for form in forms if isinstance(form.get("enum"), list) for one in form["enum"]]:
        words = re.findall(r"[\w-]+", question.lower())
        return next((choice for choice in choices if str(choice).lower() in words), None)
    if any(form.get("type") == "integer" for form in forms):
        return int(number[0]) if (number := _NUMBER.search(question)) else None
    return service_in(question) if "service" in name else None
