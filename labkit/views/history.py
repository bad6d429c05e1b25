import json

from labkit.views.base import View
from labkit.views.tables import table
from labkit.wire import a2a


def history(task: a2a.Json) -> View:
    return table({"step": step, "content": content} for step, content in steps_of(task))


def steps_of(task: a2a.Json) -> list[tuple[str, str]]:
    """A stored task from its first message to its answer: who did what, and the content."""
    steps = [_step(message) for message in a2a.messages(task)]
    if answer := a2a.answer(task):
        steps.append(("The model answers", answer))
    return steps


def _step(message: a2a.Json) -> tuple[str, str]:
    data = [part["data"] for part in message["parts"] if "data" in part]
    match data:
        case [{"name": a2a.CONFIRMATION, "response": response}, *_]:
            return "You reply", _json(response)
        case [{"name": a2a.CONFIRMATION}, *_]:
            return "The agent asks you", a2a.text_of(message)
        case [{"response": response}, *_]:
            # A write's result repeats the reply, which has a row of its own.
            return "The tool returns", _json({k: v for k, v in response.items() if k != "confirmation"})
        case [{"args": _}, *_]:
            return "The model asks for", ", ".join(f"{call['name']}({_json(call['args'])})" for call in data)
    return "You say" if message["role"] in ("user", "ROLE_USER") else "The agent says", a2a.text_of(message)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
