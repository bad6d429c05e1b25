"""What became of a request to the agent, and what its tools returned on the way."""

import httpx

from labkit.wire import a2a


def accepted(response: httpx.Response) -> bool:
    """A JSON-RPC error arrives with HTTP 200, so the status alone does not say."""
    return response.status_code == 200 and "result" in response.json()


def summary(response: httpx.Response) -> str:
    """One line: the refusal, or the task's state and what it says."""
    if response.status_code != 200:
        return f"HTTP {response.status_code} {response.text}"
    *_, last = a2a.events(response)
    kind, body = a2a.unwrap(last)
    if kind == "error":
        details = body["data"] if isinstance(body.get("data"), list) else []  # As 1.0 gives them.
        faults = [fault for detail in details for fault in detail.get("fieldViolations", [])]
        where = "".join(f" ({fault['field']}: {fault['description']})" for fault in faults)
        return f"error {body['code']}: {body['message']}{where}"
    if "status" not in body:
        return response.text
    return ": ".join(filter(None, [a2a.state(body), a2a.answer(body) or a2a.status_text(body)]))


def tool_results(task: a2a.Json, tool: str) -> list[a2a.Json]:
    """What `tool` returned in this task, oldest first."""
    data = [part.get("data", {}) for message in a2a.messages(task) for part in message.get("parts", [])]
    return [one["response"] for one in data if one.get("name") == tool and "response" in one]
