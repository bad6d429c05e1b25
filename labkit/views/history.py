from labkit.views.base import View, sorted_json
from labkit.views.tables import table
from labkit.wire import a2a
from stack.support.json_input import Json


def history(task: Json) -> View:
    return table({"step": step, "content": content} for step, content in steps_of(task))


def steps_of(task: Json) -> list[tuple[str, str]]:
    """A stored task from its first message to its answer: who did what, and the content."""
    steps = [_step(message) for message in a2a.messages(task)]
    if answer := a2a.answer(task):
        steps.append(("The model answers", answer))
    return steps


def _step(message: Json) -> tuple[str, str]:
    data = [part["data"] for part in message["parts"] if "data" in part]
    match data:
        case [{"name": a2a.CONFIRMATION, "response": response}, *_]:
            return "You reply", sorted_json(response)
        case [{"name": a2a.CONFIRMATION}, *_]:
            return "The agent asks you", a2a.text_of(message)
        case [{"response": response}, *_]:
            # A write's result repeats the reply, which has a row of its own.
            return "The tool returns", sorted_json({k: v for k, v in response.items() if k != "confirmation"})
        case [{"args": _}, *_]:
            calls = (f"{call['name']}({sorted_json(call['args'])})" for call in data)
            return "The model asks for", ", ".join(calls)
    return "You say" if message["role"] in ("user", "ROLE_USER") else "The agent says", a2a.text_of(message)
