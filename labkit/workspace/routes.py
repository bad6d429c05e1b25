"""The routes through the course that the start page offers."""

from typing import NamedTuple


class Route(NamedTuple):
    title: str
    outcome: str
    labs: tuple[str, ...]  # In the order in which to take them.


ROUTES = [
    Route(
        "The gateway in an afternoon",
        "Put an agent, its tools and its model behind one guarded door.",
        ("0.2", "5.1", "5.2", "5.3", "5.5"),
    ),
    Route(
        "Build an agent",
        "Write an agent and a tool server, and keep hostile text away from their writes.",
        ("0.2", "2.1", "2.4", "3.1", "3.3", "3.7", "4.5"),
    ),
    Route(
        "Run it in production",
        "Release it, scale it, watch it and pay for it.",
        ("0.2", "5.1", "4.4", "5.6", "6.7", "6.9", "7.2", "7.3b"),
    ),
]


def hours(minutes: int) -> str:
    """To the nearest half, since nobody works to the minute."""
    return f"{max(round(minutes / 30), 1) / 2:g}"
