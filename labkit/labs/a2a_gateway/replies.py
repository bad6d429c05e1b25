"""Reads a reply that may be anything, because a learner may have changed the request."""

import httpx

from labkit.wire import a2a
from labkit.wire.outcomes import summary

GATEWAY_REFUSALS = (401, 403, 429)  # In this lab the agent sends none of these.


def task_in(reply: httpx.Response) -> a2a.Json | None:
    """The task in a reply, or the last status update in a stream."""
    try:
        *_, last = a2a.events(reply)
    except ValueError:
        return None
    _, body = a2a.unwrap(last)
    return body if isinstance(body, dict) and isinstance(body.get("status"), dict) else None


def state_in(reply: httpx.Response) -> str | None:
    task = task_in(reply)
    return a2a.state(task) if task else None


def state_of(task: a2a.Json | None) -> str:
    return a2a.state(task) if task else "not found"


def in_words(reply: httpx.Response) -> str:
    try:
        return summary(reply)
    except ValueError:
        return f"HTTP {reply.status_code} {reply.text}".strip()
