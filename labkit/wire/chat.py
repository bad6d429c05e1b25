"""Requests to a model's chat completions API, and readers of its replies."""

from typing import Any

import httpx

from labkit.wire.a2a import Json
from stack.launcher import FAKE_MODEL

PATH = "/v1/chat/completions"


def request(text: str, model: str = FAKE_MODEL, **fields: Any) -> Json:
    return {"model": model, "messages": [{"role": "user", "content": text}], **fields}


def answered_by(reply: httpx.Response) -> str | None:
    return _completion(reply).get("model")


def tokens_used(reply: httpx.Response) -> int:
    return int(_completion(reply).get("usage", {}).get("total_tokens", 0))


def _completion(reply: httpx.Response) -> Json:
    """The body of a model's answer. It is empty if no model answered, or if the answer is a stream."""
    is_json = "json" in reply.headers.get("content-type", "")
    return dict(reply.json()) if reply.is_success and is_json else {}
