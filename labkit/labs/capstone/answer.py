"""What a learner hands in: who they are, the gateway's config and the agent's settings."""

from typing import Any

from labkit.errors import LabError, unknown
from labkit.labs.capstone import identity

# The agent's addresses and credentials are not here, because the stack provides them.
SETTINGS = tuple(
    f"AGENT_{name}"
    for name in (
        "A2A_MAX_LLM_CALLS", "A2A_STREAMING", "DRAIN_TIMEOUT_S", "MAX_HISTORY_MESSAGES", "MAX_RETRIES",
        "MAX_TOKENS_PER_SESSION", "MODEL_TIMEOUT_S", "RETRY_BACKOFF_S", "TOOL_TIMEOUT_S",
        "TRUSTED_IDENTITY_HEADER", "WRITES_DISABLED",
    )
)  # fmt: skip


def read_parts(handed_in: object) -> dict[str, Any]:
    if not (isinstance(handed_in, dict) and handed_in.keys() == {"id", "config", "settings"}):
        raise LabError('A deployment is a dict with the keys "id", "settings" and "config".')
    if not (isinstance(handed_in["config"], str) and isinstance(handed_in["settings"], dict)):
        raise LabError('"config" must be text, and "settings" a dict.')
    return handed_in


def read_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A setting that the learner left out becomes None, which unsets it."""
    for name in settings:
        if name not in SETTINGS:
            raise unknown("setting of yours called", name, SETTINGS)
    return dict.fromkeys(SETTINGS) | settings


def read_id(typed: object) -> str:
    name = str(typed).strip() if isinstance(typed, str | int) else ""
    if len(name) > identity.MAX_LENGTH or not identity.words(name):
        raise LabError(
            f"Type your name or id between the quotes, in at most {identity.MAX_LENGTH} characters."
        )
    return name
