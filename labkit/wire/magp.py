"""Signed requests: the parts of the guard's library that a notebook uses, and a reader of its replies."""

import httpx

from labkit.wire import a2a
from stack.guard import EXTENSION, Signer, find_tampering
from stack.guard.envelope import context_bytes, digest, payload_bytes, request_bytes
from stack.guard.keys import signed_by
from stack.guard.wire import folded

__all__ = [
    "EXTENSION", "SKILL", "Signer", "context_bytes", "decision", "digest", "find_tampering", "folded",
    "payload_bytes", "request_bytes", "signed_by",
]  # fmt: skip

SKILL = "raise-purchase-order"


def decision(reply: httpx.Response) -> a2a.Json:
    """The task's state and the guard's reasons, from a reply of the purchasing agent."""
    task = a2a.task(reply)
    verdict = task["status"]["message"]["metadata"][EXTENSION]
    return {
        "state": task["status"]["state"].removeprefix("TASK_STATE_"),
        "reasonCode": verdict["reasonCode"],
        "because": a2a.status_text(task),
    } | ({"escalationId": verdict["escalationId"]} if verdict["escalationId"] else {})
