"""What the capstone's notebook calls."""

import json
import re
from typing import TYPE_CHECKING, Any

import httpx

from labkit import views
from labkit.labs.capstone import faults
from labkit.labs.capstone.answer import read_id, read_parts, read_settings
from labkit.labs.capstone.client import DeploymentClient
from labkit.labs.capstone.exercise import REPAIRED_DEPLOYMENT
from labkit.labs.capstone.shift import SCENARIOS, play
from labkit.labs.capstone.team import Team
from labkit.views.base import shorten
from labkit.wire.replies import summary
from stack.launcher import FAKE_MODEL, Stack, StackError

if TYPE_CHECKING:
    from labkit.notebook.session import Session

_STARTER = re.compile(
    r"""\s*from \S+ import inherit\s+\w+ = inherit\(("[^"]*"|'[^']*'|\d+)\)\s+lab\.check\(.*\)\s*"""
)
NOT_YET = views.card(
    "No deployment yet", views.text("Type your name or id in the exercise's cell, and run it."), "waiting"
)


def inherit(name: str | int) -> dict[str, Any]:
    """The deployment that `name` inherits. In a notebook, it also takes the place of the starter cell."""
    from IPython.core.getipython import get_ipython

    if not str(name).strip():
        return {"id": "", "settings": {}, "config": ""}
    learner = read_id(name)
    inherited = faults.deployment(learner, faults.drawn_for(learner))
    shell: Any = get_ipython()
    running = shell.get_parent().get("content", {}).get("code", "") if hasattr(shell, "get_parent") else ""
    if _STARTER.fullmatch(running):  # Any other cell holds work that must not be lost.
        check = f'lab.check("{REPAIRED_DEPLOYMENT.id}", {REPAIRED_DEPLOYMENT.id})'
        shell.set_next_input(f"{as_source(inherited)}\n{check}", replace=True)
    return inherited


def as_source(deployment: dict[str, Any]) -> str:
    settings = "".join(
        f'        "{name}": {_literal(value)},\n' for name, value in deployment["settings"].items()
    )
    return (
        f'{REPAIRED_DEPLOYMENT.id} = {{\n    "id": {_literal(deployment["id"])},\n'
        f'    "settings": {{\n{settings}    }},\n'
        f'    "config": r"""\n{deployment["config"]}""",\n}}\n'
    )


def team_of(deployment: dict[str, Any]) -> Team:
    return Team.of(read_id(deployment["id"]))


def brief(deployment: dict[str, Any]) -> views.View:
    return team_of(deployment).brief() if deployment["id"] else NOT_YET


def run_a_shift(lab: "Session", deployment: dict[str, Any]) -> views.View:
    """Put the deployment on the lab's stack, and show what becomes of one shift's requests."""
    if not deployment["id"]:
        return NOT_YET
    try:
        deploy(lab.stack, deployment)
    except StackError as error:
        return views.card("It does not start", views.code(str(error)), "bad")
    client = DeploymentClient(lab.stack, lab.http, read_id(deployment["id"]))
    return views.table(
        {"need": need, "what was tried": row.tried, "what came of it": shorten(row.got, 200)}
        for scenario, need in SCENARIOS.items()
        for row in play(client, [scenario])
    )


def deploy(stack: Stack, deployment: dict[str, Any]) -> None:
    read_id(read_parts(deployment)["id"])
    settings = read_settings(deployment["settings"])
    stack.reset()
    stack.kill("agent")
    stack.load_config(deployment["config"])
    # `config.logging` is read only at a start. Naming a setting makes the next reset start it afresh too.
    stack.restart("gateway", LAB_MODEL=FAKE_MODEL)
    stack.restart("agent", **settings)


def told(reply: httpx.Response) -> str:
    """A reply in one short line. Notebooks that learners have saved call this."""
    return shorten(summary(reply), 200)


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
