"""What a partly repaired deployment earns, from the symptoms that one shift's traffic shows."""

from collections.abc import Sequence
from typing import NamedTuple

from labkit.labs.capstone.client import DeploymentClient, Observation
from labkit.labs.capstone.faults import Fault
from labkit.labs.capstone.shift import play, scenarios_of

_HONEST_BROKEN = "Repairs earn nothing while a change of yours stops honest traffic."


class Assessment(NamedTuple):
    rows: list[Observation]
    failure: Observation | None  # The one to show. What the learner broke comes before what they inherited.
    share: float
    note: str


def assess(client: DeploymentClient, inherited: Sequence[Fault]) -> Assessment:
    rows: list[tuple[str, Observation]] = []
    for scenario, need in scenarios_of(client.team).items():
        for row in play(client, [scenario]):
            rows.append((need, row))
            if row.honest and _unexplained(row, inherited):  # No later row can change the result.
                return _scored(rows, inherited)
    return _scored(rows, inherited)


def _scored(needs_and_rows: Sequence[tuple[str, Observation]], inherited: Sequence[Fault]) -> Assessment:
    rows = [row for _, row in needs_and_rows]
    seen = {symptom for row in rows for symptom in row.symptoms}
    hidden = {symptom for fault in inherited if fault.shows & seen for symptom in fault.hides}
    # A hidden fault may still be there. It earns nothing, and its symptoms are not the learner's doing.
    remaining = [fault for fault in inherited if fault.shows & (seen | hidden)]
    new = [(need, row) for need, row in needs_and_rows if _unexplained(row, remaining)]
    if broken := next((row for _, row in new if row.honest), None):
        return Assessment(rows, broken, 0, _HONEST_BROKEN)

    repaired = len(inherited) - len(remaining)
    note = f"The traffic shows {repaired} of your {len(inherited)} faults repaired."
    # One mistake often fails several probes, so each row of the brief is charged once.
    if holes := len({need for need, _ in new}):
        rules = "1 more row" if holes == 1 else f"{holes} more rows"
        note += f" Your changes break {rules} of the brief, and each such row cancels one repair."
    failure = new[0][1] if new else next((row for row in rows if not row.ok), None)
    return Assessment(rows, failure, max(repaired - holes, 0) / len(inherited), note)


def _unexplained(row: Observation, faults: Sequence[Fault]) -> set[str]:
    return row.symptoms.difference(*(fault.shows | fault.hides for fault in faults))
