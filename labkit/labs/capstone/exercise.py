"""The check. It judges a deployment by the brief of its own id, whoever hands it in."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from labkit.course import Exercise, Trial
from labkit.errors import LabError
from labkit.labs.capstone import night
from labkit.labs.capstone.answer import read_id, read_parts, read_settings
from labkit.labs.capstone.client import DeploymentClient
from labkit.labs.capstone.credit import assess
from labkit.labs.capstone.faults import drawn_for
from labkit.labs.capstone.identity import seed
from labkit.labs.capstone.team import NIGHT

SERVICES = ("gateway", "agent", "tools", "model")
PUBLIC_ID = "student-1"  # The solved edition uses this id.
_BACKOFF = "AGENT_RETRY_BACKOFF_S"


def check_deployment(handed_in: Any, trial: Trial) -> None:
    def read(probe: str, reader: Callable[[Any], Any], value: Any, wanted: str) -> Any:
        trial.probe(probe)
        try:
            return reader(value)
        except LabError as error:
            trial.expect(False, "Reading your deployment", error, wanted)

    parts = read("deployment-shape", read_parts, handed_in, "A deployment in the form that you inherited")
    learner = read("id-given", read_id, parts["id"], "Your name or id")
    shift = parts["shift"]
    # A seed has no brackets, so no typed id can pass for the night shift.
    trial.identity = seed(learner) + (" (night shift)" if shift == NIGHT else "")
    if trial.student and seed(learner) == seed(PUBLIC_ID):
        trial.doubt = (
            f"The capstone was done as {learner!r}. That is the id of the public solution, so the answer "
            "may be a copy of it."
        )
    settings = read(
        "known-settings",
        partial(read_settings, shift=shift),
        parts["settings"],
        "Only settings that are yours to change",
    )

    trial.doing = "Starting your deployment"
    stack, http = trial.start(
        SERVICES + night.SERVICES if shift == NIGHT else SERVICES,
        profile="secured",
        config=parts["config"],
        settings=_without_pauses(settings),
        frozen_clock=True,
    )
    found = assess(DeploymentClient(stack, http, learner, trial, shift), drawn_for(learner, shift))
    if found.failure:
        trial.award(found.share, found.note)
    # Only one failure is shown, because finding the others is the lab.
    for row in [*takewhile(lambda row: row.ok, found.rows), *filter(None, [found.failure])]:
        trial.probe(row.probe)
        trial.expect(row.ok, row.tried, row.got, row.wanted)


def _without_pauses(settings: dict[str, Any]) -> dict[str, Any]:
    """The brief allows any pause between retries, so the check skips it. The agent refuses an invalid one."""
    given = settings[_BACKOFF]
    with suppress(ValueError):
        if given in (None, "") or 0 <= float(str(given)) < math.inf:
            return settings | {_BACKOFF: 0}
    return settings


REPAIRED_DEPLOYMENT = Exercise(
    id="repaired_deployment",
    title="the inherited deployment",
    takes="data",
    check=check_deployment,
    points=15,
    hints=[
        "Make honest requests work first. While they fail, a refused stranger tells you nothing.",
        "Take one surprising row of the shift. Find its line in the log: `route` says which part of the "
        "config to read, and `reason` which policy answered.",
        "If the gateway said 200 and the outcome is still wrong, look at the agent's settings, and at what "
        "the config leaves out or lets a caller choose.",
        "Read the brief line by line, and point at the config or setting that enforces each. After "
        "`stack.reset()`, `print(stack.config)` shows how most policies are written.",
    ],
)
