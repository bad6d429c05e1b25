"""What the capstone's notebook calls."""

import ast
import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import httpx

from labkit import views
from labkit.labs.capstone import faults, night
from labkit.labs.capstone.answer import read_id, read_parts, read_settings, read_shift
from labkit.labs.capstone.client import DeploymentClient, require_listeners
from labkit.labs.capstone.exercise import REPAIRED_DEPLOYMENT
from labkit.labs.capstone.shift import Scenario, play, scenarios_of
from labkit.labs.capstone.team import DAY, NIGHT, Team
from labkit.views.base import shorten
from labkit.wire.replies import summary
from stack.launcher import FAKE_MODEL, Stack, StackError

if TYPE_CHECKING:
    from labkit.notebook.session import Session

_IMPORT = re.compile(r"^from \S+ import inherit[ \t]*\r?\n\s*", re.MULTILINE)
_CHECK = re.compile(rf"""lab\.check\(\s*["']{REPAIRED_DEPLOYMENT.id}["']\s*,\s*(\w+)""")
_NOT_REWRITTEN = (
    "This cell could not be rewritten to hold your deployment. It needs one call to inherit, on a line "
    f'such as {REPAIRED_DEPLOYMENT.id} = inherit("Jane Doe"), and no line that begins with % or !.'
)
NOT_YET = views.card(
    "No deployment yet", views.text("Type your name or id in the exercise's cell, and run it."), "waiting"
)


def inherit(name: str | int, shift: str = DAY) -> dict[str, Any]:
    """The deployment that `name` inherits. In a notebook, it also takes the place of this call."""
    from IPython.core.getipython import get_ipython

    if not str(name).strip():
        return {"id": "", "settings": {}, "config": ""}
    learner, shift = read_id(name), read_shift(shift)
    inherited = faults.deployment(learner, faults.drawn_for(learner, shift), shift)
    shell: Any = get_ipython()
    running = shell.get_parent().get("content", {}).get("code", "") if hasattr(shell, "get_parent") else ""
    if checked := _CHECK.search(running):  # In any other cell, the learner only wants to look at it.
        if rewritten := _written_out(running, checked[1], inherited):
            shell.set_next_input(rewritten, replace=True)
        else:
            print(_NOT_REWRITTEN)
    return inherited


def _written_out(cell: str, variable: str, deployment: dict[str, Any]) -> str | None:
    """The cell, with the deployment in place of `variable = inherit(...)`. Comments and other code stay."""
    try:
        tree = ast.parse(cell)
    except SyntaxError:
        return None
    calls = [n for n in ast.walk(tree) if isinstance(n, ast.Call) and ast.unparse(n.func).endswith("inherit")]
    for line in tree.body:
        if (
            isinstance(line, ast.Assign)
            and calls == [line.value]
            and ast.unparse(line.targets[0]) == variable
        ):
            lines = cell.encode().splitlines(keepends=True)  # The parser counts columns in bytes.
            before = b"".join(lines[: line.lineno - 1]) + lines[line.lineno - 1][: line.col_offset]
            after = b"".join(lines[(line.end_lineno or 1) - 1 :])[line.end_col_offset :]
            return (
                _IMPORT.sub("", before.decode()) + as_source(deployment, variable).rstrip() + after.decode()
            )
    return None


def as_source(deployment: dict[str, Any], variable: str = REPAIRED_DEPLOYMENT.id) -> str:
    settings = "".join(
        f'        "{name}": {_literal(value)},\n' for name, value in deployment["settings"].items()
    )
    shift = f'    "shift": {_literal(deployment["shift"])},\n' if "shift" in deployment else ""
    return (
        f'{variable} = {{\n    "id": {_literal(deployment["id"])},\n{shift}'
        f'    "settings": {{\n{settings}    }},\n'
        f'    "config": r"""\n{deployment["config"]}""",\n}}\n'
    )


def team_of(deployment: dict[str, Any]) -> Team:
    return Team.of(read_id(deployment["id"]), read_shift(deployment.get("shift", DAY)))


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
    team = team_of(deployment)
    client = DeploymentClient(lab.stack, lab.http, read_id(deployment["id"]), shift=team.shift)
    return views.table(
        {"need": need, "what was tried": tried, "what came of it": shorten(got, 200)}
        for scenario, need in scenarios_of(team).items()
        for tried, got in _outcomes(client, scenario)
    )


def _outcomes(client: DeploymentClient, scenario: Scenario) -> Iterator[tuple[str, str]]:
    try:
        for row in play(client, [scenario]):
            yield row.tried, row.got
    except httpx.RequestError as error:
        yield f"{error.request.method} {error.request.url}", f"No answer: {error}"


def deploy(stack: Stack, deployment: dict[str, Any]) -> None:
    shift = team_of(read_parts(deployment)).shift
    settings = read_settings(deployment["settings"], shift)
    stack.reset()
    stack.kill("agent")
    for service in night.SERVICES if shift == NIGHT else ():
        stack.start(service)
    stack.load_config(deployment["config"])
    # `config.logging` is read only at a start. Naming a setting makes the next reset start it afresh too.
    stack.restart("gateway", LAB_MODEL=FAKE_MODEL)
    stack.restart("agent", **settings)
    require_listeners(stack)


def told(reply: httpx.Response) -> str:
    """A reply in one short line. Notebooks that learners have saved call this."""
    return shorten(summary(reply), 200)


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
