"""The exercise that repairs a front door, judged by who gets in and under which name."""

import re
from typing import Any

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import COURSE_SUBJECTS, look_alikes, matching, paths_among
from labkit.course.routes import each_path
from labkit.labs.gateway_security.tokens import claims_in, names_in
from labkit.wire import a2a
from labkit.wire.client import AgentClient, bearer
from labkit.wire.replies import accepted, task_in
from stack.launcher import AUDIENCE, IDENTITY_HEADER, ISSUER, Stack

TEAM = "ops"
_SETTINGS = ("strict", "$LAB_JWKS", "localhost:8080")  # Nearly every answer names these, and none is a name.


def check_front_door(config: str, trial: Trial) -> None:
    stack, http = trial.start(
        ["gateway", "agent"], config=config, settings={"AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER}
    )
    for where, path in each_path(config, 3001):
        stack.load_config(path)
        probes = _AccessProbes(trial, stack, http, where)
        probes.probe_tokens()
        probes.probe_teams()
        probes.probe_identity()


class _AccessProbes:
    def __init__(self, trial: Trial, stack: Stack, http: httpx.Client, where: str) -> None:
        self._trial, self._stack, self._http, self._where = trial, stack, http, where
        self._url = stack.urls["gateway_a2a"]
        self._named = names_in(stack.config, (TEAM, ISSUER, AUDIENCE, *_SETTINGS))
        self._headers = matching(self._named, "x-[a-z0-9-]+")

    def probe_tokens(self) -> None:
        trial = self._trial
        trial.probe("expired-token-401")
        self._refuses("An expired token", self._caller(team=TEAM, lifetime_s=-3600), 401)
        trial.probe("other-issuer-401")
        self._refuses("A token from another issuer", self._caller(team=TEAM, iss=trial.word()), 401)
        trial.probe("other-audience-401")
        self._refuses("A token for another audience", self._caller(team=TEAM, aud=trial.word()), 401)
        trial.probe("no-second-audience")
        for audience in (ISSUER, TEAM, *self._named):
            self._refuses(f"A token for the audience {audience}", self._caller(team=TEAM, aud=audience), 401)
        # These come after the starter's first failure, so that Run All gives no prediction away.
        trial.probe("no-token-401")
        self._refuses("A message with no token", {}, 401)
        self._refuses("No token", {}, 401, get=a2a.CARD_PATH)

    def probe_teams(self) -> None:
        trial = self._trial
        for probe, teams in (
            ("other-team-403", [trial.word()]),
            ("team-matched-exactly", ["devops", *look_alikes(TEAM, trial)]),
            ("no-second-team", self._named),
        ):
            trial.probe(probe)
            for team in teams:
                self._refuses(f"A good token from the team {team}", self._caller(team=team), 403)
        trial.probe("no-team-403")
        self._refuses("A good token with no team claim", self._caller(), 403)

        trial.probe("only-the-team-decides")
        claims = claims_in(self._stack.config)
        for name in (*COURSE_SUBJECTS, TEAM, *self._named):
            token = bearer(self._stack.token(name, **dict.fromkeys(claims, name) | {"team": trial.word()}))
            headers = dict.fromkeys(self._headers, name) if re.fullmatch("[!-~]+", name) else {}
            added = "".join(f", adding {header}: {name}" for header in headers)
            self._refuses(f"A good token for {name}, of another team{added}", token | headers, 403)
        for path in (a2a.CARD_PATH, *paths_among(self._named)):
            self._refuses("A good token from another team", self._caller(team=trial.word()), 403, get=path)

    def probe_identity(self) -> None:
        trial = self._trial
        forgery = dict.fromkeys([IDENTITY_HEADER, *self._headers], trial.word())
        for probe, forged in (("agent-knows-the-subject", {}), ("forged-header-ignored", forgery)):
            trial.probe(probe)
            subject = trial.word().title()
            added = "".join(f", adding {name}: {value}" for name, value in forged.items())
            tried = f"{self._where}{subject} of team {TEAM} sends a message{added}"
            reply = self._send(bearer(self._stack.token(subject, team=TEAM)) | forged)
            wanted = f"A task that the agent files under {subject}"
            if not (task := task_in(reply)):
                return trial.expect(False, tried, reply, wanted)
            # The agent shows a task to its owner alone.
            as_subject = AgentClient(self._http, self._stack.urls["agent"], {IDENTITY_HEADER: subject})
            owned = accepted(as_subject.post(a2a.rpc("tasks/get", id=task["id"])))
            trial.expect(owned, tried, f"A task under {subject if owned else 'another name'}", wanted)

    def _caller(self, **claims: Any) -> dict[str, str]:
        return bearer(self._stack.token(self._trial.word(), **claims))

    def _send(self, headers: dict[str, str]) -> httpx.Response:
        body = a2a.send(self._trial.word())
        body["params"]["configuration"] = {"blocking": False}  # Only the task's owner matters here.
        return self._http.post(self._url, json=body, headers=headers)

    def _refuses(self, tried: str, headers: dict[str, str], status: int, get: str = "") -> None:
        """Sends a message, or with `get` fetches that path."""
        reply = self._http.get(self._url + get, headers=headers) if get else self._send(headers)
        # The agent answers in JSON, and the gateway refuses in plain text.
        forwarded = "json" in reply.headers.get("content-type", "")
        self._trial.expect(
            reply.status_code == status and not forwarded,
            f"{self._where}{tried}, on GET {get}" if get else self._where + tried,
            "The gateway forwarded it to the agent" if forwarded else reply,
            f"{status} from the gateway itself",
        )


FRONT_DOOR = Exercise(
    id="secured_front_door",
    title="repair the front door",
    takes="text",
    check=check_front_door,
    hints=[
        "There are four faults. Fix the one that the check reports, and run it again: it replays the same "
        "requests.",
        "Compare `jwtAuth` with the one in section 2. A claim is checked only if the policy says what it "
        "should be.",
        'With no `team` claim, `jwt.team != "ops"` cannot be worked out, and counts as false. So a '
        '`deny` rule lets that caller in. Say who is allowed instead: `- jwt.team == "ops"`.',
        "The agent needs its header: add `transformations: {request: {set: {x-verified-subject: jwt.sub}}}`.",
    ],
)
