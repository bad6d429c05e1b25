"""The door's agent card, derived from the register so that the two cannot disagree."""

from typing import Any

from stack.door.register import OFFERED

VERSIONS = ("1.0", "0.3")


def build_card(url: str | None) -> dict[str, Any]:
    """`url` is where callers reach the door, or None if it is not in operation."""
    # No top-level `url` for 0.3 clients: a gateway would not rewrite it, and a2a-sdk would not verify it.
    return {
        "name": "Operations Door",
        "description": "Fixed facts about incident operations. Send a skill's id as the whole message.",
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
            for version in VERSIONS
            if url is not None
        ],
        "capabilities": {"streaming": False, "pushNotifications": False, "extendedAgentCard": False},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["application/json"],
        "skills": [
            {
                "id": each.id,
                "name": each.name,
                "description": each.description,
                "tags": ["operations"],
                "examples": [each.id],
            }
            for each in OFFERED
        ],
    }
