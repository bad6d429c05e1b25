"""One shift's traffic. The notebook shows what became of it, and the check judges it."""

from collections.abc import Callable, Iterable, Iterator

from labkit.labs.capstone import access, audit, callers, night, upstreams
from labkit.labs.capstone.client import DeploymentClient, Observation
from labkit.labs.capstone.team import NIGHT, Team

Scenario = Callable[[DeploymentClient], Iterator[Observation]]
# Honest use comes first: a deployment that refuses everything proves nothing by refusing an outsider.
SCENARIOS: dict[Scenario, str] = {  # Each has its row of the team's brief.
    callers.discovery: "Address",
    callers.question: "Ownership",
    callers.approval: "Ownership",
    callers.stream: "Streams",
    access.pages: "Browsers",
    access.other_callers: "People",
    access.other_paths: "People",
    access.other_ports: "People",
    access.burst: "Rate",
    upstreams.tools: "Tools",
    upstreams.model_access: "Model",
    upstreams.guards: "Guards",
    upstreams.outages: "Failures",
    upstreams.runaway: "Spending",
    audit.access_log: "Evidence",
}
NIGHT_SCENARIOS: dict[Scenario, str] = {
    night.reader: "Reader",
    night.second_server: "Changes",
    night.old_pins: "Releases",
    night.standby: "Standby",
    night.alert: "Alert",
    night.bill: "Bill",
    night.screening: "Screening",
}


def scenarios_of(team: Team) -> dict[Scenario, str]:
    return SCENARIOS | NIGHT_SCENARIOS if team.shift == NIGHT else SCENARIOS


def play(client: DeploymentClient, scenarios: Iterable[Scenario] | None = None) -> Iterator[Observation]:
    for scenario in scenarios or scenarios_of(client.team):
        client.stack.refill_buckets()
        yield from scenario(client)
