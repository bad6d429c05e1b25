"""The check of `upgrade_request`."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from labkit.course import Exercise, Trial
from labkit.views.diff import changed_fields
from labkit.wire import a2a
from labkit.wire.replies import accepted, summary

Writer = Callable[[a2a.Version], a2a.Json]  # Writes one request in either version.
_AS_IT_WAS = "as it was"
# A field, the probe that a difference in it fails, and how the field should be. The first match counts.
_RULES = [
    ("method", "method-renamed", "with its 1.0 name"),
    ("params.message.role", "role-renamed", "as ROLE_USER"),
    ("params.message.kind", "message-loses-kind", "gone"),
    ("params.message.parts[].kind", "parts-lose-kind", "gone"),
    ("params.configuration.blocking", "blocking-removed", "gone"),
    ("params.configuration.returnImmediately", "waits-as-before", "true only if `blocking` was false"),
    ("id", "ids-kept", _AS_IT_WAS),
    ("params.id", "ids-kept", _AS_IT_WAS),
    *((f"params.message.{name}", "ids-kept", _AS_IT_WAS) for name in ("messageId", "taskId", "contextId")),
    ("params.configuration", "other-configuration-kept", _AS_IT_WAS),
    ("params.metadata", "metadata-kept", _AS_IT_WAS),
    ("params.message.metadata", "metadata-kept", _AS_IT_WAS),
    ("params.message.parts", "parts-kept", _AS_IT_WAS),
    ("", "other-fields-kept", _AS_IT_WAS),
]


def _without_defaults(body: a2a.Json) -> a2a.Json:
    """To wait is the default, so a body may say so or say nothing."""
    match body:
        case {"params": {"configuration": dict(configuration), **params}}:
            rest = {k: v for k, v in configuration.items() if not (k == "returnImmediately" and v is False)}
            return body | {"params": params | ({"configuration": rest} if rest else {})}
    return body


def _expect_the_same(new: Any, wanted: a2a.Json, trial: Trial) -> None:
    if not isinstance(new, dict):
        trial.probe("returns-a-body")
        trial.expect(False, trial.doing, repr(new), "The new body, as a dict")
    differences = sorted(changed_fields(_without_defaults(new), wanted))
    for prefix, probe, how in _RULES:
        if field := next((field for field in differences if field.startswith(prefix)), None):
            trial.probe(probe)
            trial.expect(False, trial.doing, json.dumps(new), f"A body that has `{field}` {how}")


def _about_a_task(method: str, new_method: str, **params: Any) -> Writer:
    return lambda version: a2a.rpc(new_method if version == "1.0" else method, **params)


def _with_params(write: Writer, blocking: bool | None = None, **params: Any) -> Writer:
    def with_params(version: a2a.Version) -> a2a.Json:
        body = write(version)
        body["params"] |= params
        if blocking is not None:
            waiting = {"returnImmediately": not blocking} if version == "1.0" else {"blocking": blocking}
            body["params"]["configuration"] = params.get("configuration", {}) | waiting
        return body

    return with_params


def check_upgrade_request(upgrade: Callable[..., Any], trial: Trial) -> None:
    stack, http = trial.start(["agent", "tools", "model"])

    def sent(probe: str, write: Writer) -> a2a.Json:
        """The task that the agent returns for the upgraded body."""
        old, wanted, request_id = write("0.3"), write("1.0"), trial.word()
        old["id"] = wanted["id"] = request_id
        if "message" in old["params"]:
            wanted["params"]["message"]["messageId"] = old["params"]["message"]["messageId"]
        trial.probe(probe)
        new = upgrade(old)
        trial.doing = f"Upgrading {json.dumps(old)}"
        # The agent overlooks a field that is unknown or missing, so its reply cannot show every mistake.
        _expect_the_same(new, _without_defaults(wanted), trial)
        reply = http.post(stack.urls["agent"], json=new, headers=a2a.VERSION_1_0)
        trial.expect(accepted(reply), trial.doing, summary(reply), "The agent replies with a task")
        return a2a.task(reply)

    def two_parts(version: a2a.Version) -> a2a.Json:
        body = a2a.send("Repeat after me:", version, contextId=first["contextId"])
        body["params"]["message"]["parts"] += a2a.message(word, version)["parts"]
        return body

    word = trial.word()
    plain = partial(a2a.send, f"Repeat after me: {word}")
    first = sent("upgrades-a-message", plain)
    sent("upgrades-a-get", _about_a_task("tasks/get", "GetTask", id=first["id"], historyLength=1))
    sent("upgrades-every-part", two_parts)

    restart = partial(a2a.send, "Restart the inventory service")
    denied = sent("upgrades-a-message", restart)
    sent("upgrades-a-data-part", partial(a2a.confirm, denied, word, False))
    withdrawn = sent("upgrades-blocking-true", _with_params(restart, blocking=True))
    sent("upgrades-a-cancel", _about_a_task("tasks/cancel", "CancelTask", id=withdrawn["id"]))

    configuration = {"historyLength": trial.random.randint(2, 99), "acceptedOutputModes": ["text/plain"]}
    sent("upgrades-without-blocking", _with_params(plain, configuration=configuration))
    # These keys belong to the caller, although the protocol has fields of the same names.
    metadata = {trial.word(): word, "kind": "drill", "role": "user", "blocking": False}
    noted = partial(plain, metadata=metadata, referenceTaskIds=[first["id"]])
    sent(
        "upgrades-blocking-false", _with_params(noted, False, configuration=configuration, metadata=metadata)
    )


UPGRADE_REQUEST = Exercise(
    id="upgrade_request",
    title="upgrade a request to 1.0",
    takes="function",
    check=check_upgrade_request,
    returns_dict=True,
    hints=[
        "Change the body in place and leave alone what did not change. Only `message/send` has a `message`.",
        "The message needs a new `role`. Both it and each of its parts lose their `kind`.",
        "`returnImmediately` is the opposite of `blocking`. There may be no `configuration` at all.",
    ],
)
