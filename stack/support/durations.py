"""Durations as a gateway config writes them: 500ms, 60s, 1m30s."""

import re

MAX_HOURS = 1_000_000  # agentgateway refuses a duration that is a little longer.
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]{1,12}(?:\.[0-9]+)?)(ns|us|ms|s|m|h)"


def seconds_in(text: str) -> float:
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError("should be a number with a unit, such as 500ms, 60s, 5m or 1h")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))
    if seconds > MAX_HOURS * 3600:
        raise ValueError(f"should be at most {MAX_HOURS}h")
    return seconds
