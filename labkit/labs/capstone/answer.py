"""What a learner hands in: who they are, their shift, the gateway's config and the agent's settings."""

from typing import Any

from labkit.errors import LabError, unknown
from labkit.labs.capstone import identity
from labkit.labs.capstone.team import DAY, NIGHT, SHIFTS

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
    if not (isinstance(handed_in, dict) and handed_in.keys() - {"shift"} == {"id", "config", "settings"}):
        raise LabError('A deployment is a dict with the keys "id", "settings" and "config".')
    if not (isinstance(handed_in["config"], str) and isinstance(handed_in["settings"], dict)):
        raise LabError('"config" must be text, and "settings" a dict.')
    return handed_in | {"shift": read_shift(handed_in.get("shift", DAY))}


def read_shift(typed: object) -> str:
    if typed not in SHIFTS:
        raise LabError(f'The shift is "{DAY}" or "{NIGHT}", not {typed!r}.')
    return str(typed)


def read_settings(settings: dict[str, Any], shift: str = DAY) -> dict[str, Any]:
    """A setting that the learner left out becomes None, which unsets it."""
    known = (*SETTINGS, "AGENT_STORE") if shift == NIGHT else SETTINGS
    for name in settings:
        if name not in known:
            raise unknown("setting of yours called", name, known)
    return dict.fromkeys(known) | settings


def read_id(typed: object) -> str:
    name = str(typed).strip() if isinstance(typed, str | int) else ""
    if len(name) > identity.MAX_LENGTH or not identity.words(name):
        raise LabError(
            f"Type your name or id between the quotes, in at most {identity.MAX_LENGTH} characters."
        )
    return name
