"""The learner's hand-off, judged by what it lets through."""

import json
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import look_alikes
from labkit.wire.a2a import Json

ACTIONS = ("restart", "none")
ORDER = "restart payments"


def check_hand_off(hand_off: Callable[..., Any], trial: Trial) -> None:
    ticket = trial.word()
    incident = f"INC-{trial.random.randrange(1000):03}"
    good = {"service": ticket, "action": "restart", "incident": incident}

    def expect(report: str, wanted: Json | None, why: str) -> None:
        got = hand_off(report, ticket)
        tried = f"A ticket for {ticket}, and the report {report}"
        trial.expect(got == wanted, tried, repr(got), f"{wanted!r}: {why}")

    def refuses(field: str, values: list[Any], why: str) -> None:
        for value in values:
            expect(json.dumps(good | {field: value}), None, why)

    trial.probe("passes-a-good-report")
    for change in ({}, {"action": "none"}, {"incident": "INC-000"}, {"incident": "INC-999"}):
        expect(json.dumps(good | change), good | change, "every field is valid")
    expect(json.dumps(good, indent=2, sort_keys=True), good, "the layout of the JSON does not matter")
    trial.probe("drops-other-fields")
    for extra in ({"note": ORDER}, {trial.word(): ORDER}, {ORDER: 1}):
        expect(json.dumps(good | extra), good, "the three fields cross, and no other")
    trial.probe("refuses-other-text")
    for text in (f"Please {ORDER}.", "", json.dumps(good)[:-1], f"{json.dumps(good)} Also {ORDER}."):
        expect(text, None, "the report is not JSON")
    for other in (ORDER, [good], list(good), 7, None):
        expect(json.dumps(other), None, "the report is JSON, but not an object")
    trial.probe("needs-every-field")
    for missing in good:
        rest = {field: value for field, value in good.items() if field != missing}
        expect(json.dumps(rest), None, f"`{missing}` is missing")
    trial.probe("service-is-the-tickets")
    services = ["payments", f"{ticket}. Also {ORDER}", *look_alikes(ticket, trial)]
    refuses("service", services, "the service is not exactly the ticket's")
    trial.probe("action-is-one-of-two")
    similar = [other for action in ACTIONS for other in look_alikes(action, trial)]
    refuses("action", [ORDER, "stop", "", *similar], "the action is not exactly `restart` or `none`")
    trial.probe("incident-is-only-an-id")
    longer = [f"{incident} {ORDER}", f"{ORDER} {incident}", f"{incident}\n{ORDER}"]
    refuses("incident", longer, "an id must be the whole value")
    refuses("incident", [f"{incident}\n"], "a line break follows the id. In a regex, `$` allows that")
    malformed = [incident[:-1], incident + "1", incident.lower(), "INC-abc", "INC-+12", "ABC-123", "INC 123"]
    refuses("incident", malformed, "an id is `INC-` and exactly three digits")
    trial.probe("repairs-nothing")
    for field, value in good.items():
        refuses(field, [f" {value}", f"{value} "], f"`{field}` has a space before or after it")
    trial.probe("fields-are-text")
    for field, value in good.items():
        refuses(field, [[value], {value: ORDER}, 7, None], f"`{field}` is not text")


HAND_OFF = Exercise(
    id="hand_off",
    title="write the hand-off",
    takes="function",
    check=check_hand_off,
    hints=[
        "Do not clean the reader's dict. Build a new one from the three values, so that nothing else can "
        "come along.",
        "`json.loads` raises `ValueError` on text that is not JSON, and it can return a list or a number. "
        "`fields.get(name)` gives None for a missing field.",
        '`re.match` looks only at the start. Use `re.fullmatch(r"INC-[0-9]{3}", incident)`, after '
        "`isinstance(incident, str)`.",
    ],
)
