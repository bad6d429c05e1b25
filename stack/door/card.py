"""The door's agent card, derived from the register so that the two cannot disagree."""

from stack.door.register import OFFERED
from stack.support.json_input import Json

VERSIONS = ("1.0", "0.3")


def build_card(url: str | None) -> Json:
    """`url` is where callers reach the door, or None if it is not in operation."""
    # The card has no top-level `url` of 0.3: a gateway would not rewrite it, nor a2a-sdk verify it.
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
