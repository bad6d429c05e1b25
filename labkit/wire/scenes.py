"""Tasks that are still running or paused, for labs that then crash, cancel or reconnect to them."""

from collections.abc import Iterator

import httpx

from labkit.wire import a2a
from stack.launcher import Stack

QUESTION = "What is the status of inventory?"


def read_chunks(events: Iterator[a2a.Json], count: int) -> list[a2a.Json]:
    """A stream's events, until `count` of them have carried text."""
    seen: list[a2a.Json] = []
    while sum(a2a.unwrap(event)[0] == "artifact-update" for event in seen) < count:
        seen.append(next(events))
    return seen


def drop_the_line(stack: Stack, http: httpx.Client, body: a2a.Json) -> list[a2a.Json]:
    """Read three words of an answer and disconnect. The model waits there for its `release` control."""
    stack.restart("agent", AGENT_A2A_STREAMING=True)
    stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=3)
    with http.stream("POST", stack.urls["gateway_a2a"], json=body) as response:
        return read_chunks(a2a.events(response), 3)


def start_a_slow_task(stack: Stack, http: httpx.Client) -> str:
    """Disconnect from a task that is waiting for a stalled model, and return its id."""
    stack.call("model", "script", behaviour="stall")
    calls = len(stack.call("model", "calls"))
    with http.stream("POST", stack.urls["gateway_a2a"], json=a2a.stream(QUESTION)) as response:
        task_id: str = next(a2a.events(response))["result"]["id"]
        stack.call("model", "wait_for_calls", count=calls + 1)
    return task_id


def three_tasks(stack: Stack, http: httpx.Client) -> dict[str, str]:
    """The ids of a task that has finished, one that waits for approval, and one that is running."""
    ids = {
        name: a2a.task(http.post(stack.urls["gateway_a2a"], json=a2a.send(text)))["id"]
        for name, text in (("finished", QUESTION), ("paused", "Restart the inventory service"))
    }
    return ids | {"running": start_a_slow_task(stack, http)}
