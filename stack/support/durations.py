"""Durations as a gateway config writes them: 500ms, 60s, 1m30s."""

import re

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]{1,12}(?:\.[0-9]+)?)(ns|us|µs|ms|s|m|h)"


def seconds_in(text: str) -> float:
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError("should be a number with a unit, such as 500ms, 60s, 5m or 1h")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))
