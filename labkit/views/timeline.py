import json
from collections.abc import Iterable
from typing import Any

from labkit.views.base import View
from labkit.views.tables import table
from labkit.wire import a2a
from stack.support.json_input import Json


def timeline(events: Iterable[Json]) -> View:
    """The events of a task's stream, in either A2A version, one row each."""
    rows: list[dict[str, str]] = []
    for event in events:
        kind, body = a2a.unwrap(event)
        state = a2a.state(body) if "status" in body else ""
        holder = body.get("artifact") or body.get("status", {}).get("message") or body
        content = body.get("message", "") if kind == "error" else "".join(map(_part, holder.get("parts", [])))
        if kind == "artifact-update" and body.get("append") and rows and rows[-1]["event"].startswith(kind):
            rows[-1] |= {"event": f"{kind} (in chunks)", "content": rows[-1]["content"] + content}
        else:
            rows.append({"event": kind, "task state": state, "content": content})
    return table(rows, mark=lambda row: row["task state"] in a2a.RESTING_STATES)


def _part(part: Json) -> str:
    data: Any = part.get("data")
    if data is None:
        return str(part.get("text", ""))
    if isinstance(data, dict) and "name" in data and ("args" in data or "response" in data):
        if call := data.get("args", {}).get("originalFunctionCall"):
            return f"asks to confirm {call['name']}({_json(call['args'])}) "
        if "args" in data:
            return f"calls {data['name']}({_json(data['args'])}) "
        return f"{data['name']} returned {_json(data['response'])} "
    return f"{_json(data)} "


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
