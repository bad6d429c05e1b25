"""One shift's traffic. The notebook shows what became of it, and the check judges it."""

from collections.abc import Callable, Iterable, Iterator

from labkit.labs.capstone import access, audit, callers, upstreams
from labkit.labs.capstone.desk import Desk, Seen

Scene = Callable[[Desk], Iterator[Seen]]
QUIET_S = 600  # Between scenes, so that one does not find the bucket emptied by another.
# Honest use comes first: a deployment that refuses everything has proved nothing by refusing a stranger.
SCENES: dict[Scene, str] = {  # Each with its row of the team's brief.
    callers.discovery: "Address",
    callers.a_question: "Ownership",
    callers.an_approval: "Ownership",
    callers.a_stream: "Streams",
    access.pages: "Browsers",
    access.strangers: "People",
    access.other_paths: "People",
    access.other_ports: "People",
    access.a_burst: "Rate",
    upstreams.tools: "Tools",
    upstreams.the_model: "Model",
    upstreams.guards: "Guards",
    upstreams.outages: "Failures",
    upstreams.a_runaway: "Spending",
    audit.the_log: "Evidence",
}


def play(desk: Desk, scenes: Iterable[Scene] = SCENES) -> Iterator[Seen]:
    for scene in scenes:
        desk.stack.advance_clock(QUIET_S)
        yield from scene(desk)
