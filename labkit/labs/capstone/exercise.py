from dataclasses import replace
from typing import Any

from labkit.course import Exercise, Trial
from labkit.labs.capstone.answer import read_answer
from labkit.labs.capstone.desk import Desk
from labkit.labs.capstone.identity import same_person
from labkit.labs.capstone.shift import play
from labkit.labs.capstone.team import Team

SERVICES = ("gateway", "agent", "tools", "model")


def check_deployment(handed_in: Any, trial: Trial) -> None:
    trial.doing = "Reading your deployment"
    answer = read_answer(handed_in)
    trial.doing = "Starting your deployment"
    stack, http = trial.start(SERVICES, profile="secured", config=answer.config, settings=answer.settings)
    as_typed = Desk(stack, http, Team.of(answer.id))
    roster = [trial.student, *trial.aliases] if trial.student else []
    if roster and not any(same_person(answer.id, spelling) for spelling in roster):
        _judge_by_the_roster(answer.id, roster, as_typed, trial)
        return
    for seen in play(as_typed):
        trial.expect(*seen)


def _judge_by_the_roster(typed: str, roster: list[str], as_typed: Desk, trial: Trial) -> None:
    """No rule can tell a copy from `jdoe` who typed `Jane Doe`, so a failure here goes to a person."""
    listed = " or ".join(map(repr, dict.fromkeys(roster)))
    mismatch = f"Id mismatch: the capstone was done as {typed!r}, but the roster has {listed}."
    tried, wanted = "Comparing the answer's id with the roster", f"The deployment of {roster[0]!r}, repaired"
    repaired = _serves(replace(as_typed, team=Team.of(roster[0])))
    if repaired:
        advice = ""
    elif _serves(as_typed):
        advice = (
            f"It does repair the deployment of {typed!r}. If that is this student, give them its points. "
            "If not, it is someone else's answer."
        )
    else:
        advice = f"It does not repair the deployment of {typed!r} either."
    trial.expect(repaired, tried, mismatch, wanted, doubt=advice and f"{mismatch} {advice}")


def _serves(desk: Desk) -> bool:
    return all(seen.ok for seen in play(desk))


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
