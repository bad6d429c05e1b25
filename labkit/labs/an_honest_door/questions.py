import json
import re
from collections.abc import Mapping, Sequence

import httpx

from labkit import views
from labkit.course.questions import Choice, Number, Option, Other, Several
from labkit.views import View
from labkit.wire import a2a
from labkit.wire.a2a import Json
from labkit.wire.replies import Replies, accepted, request_body, summary

# Each option is known by its request and not by its name in the cell, which a change may leave out of date.
REQUESTS = {
    ("message/send", "Who is on the escalation path?"): "sentence",
    ("message/send", "escalation-path"): "listed",
    ("message/send", "severity-levels SEV1"): "argument",
    ("message/send", "incident-details"): "unlisted",
    ("SendMessage", "escalation-path"): "version_1",
    ("message/stream", "escalation-path"): "streamed",
}
SPELLINGS = {
    "no_slash": r"http://127\.0\.0\.1:\d+",
    "localhost": r"http://localhost:\d+/",
    "slash": r"http://127\.0\.0\.1:\d+/",
}


def _holds(card: Json, keys: Json) -> bool:
    from labkit.wire.cards import signature_holds

    return signature_holds(card, keys)


def _asked(reply: httpx.Response) -> tuple[str, str]:
    call = request_body(reply)
    return call.get("method", reply.request.method), a2a.text_of(call.get("params", {}).get("message", {}))


def _completed(replies: Replies) -> list[str]:
    asked = [_asked(reply) for reply in replies.values() if summary(reply) == "completed"]
    return [REQUESTS.get((method, text), f"The text {text}, sent with {method}") for method, text in asked]


def _show_outcomes(replies: Replies) -> View:
    rows = []
    for reply in replies.values():
        method, text = _asked(reply)
        rows.append({"method": method, "text": text, "outcome": summary(reply)})
    return views.table(rows, mark=lambda row: row["outcome"] == "completed")


def _show_answers(answers: Sequence[tuple[str, Json]]) -> View:
    return views.table({"asked": way, "answer": json.dumps(answer)} for way, answer in answers)


def _remembered(reply: httpx.Response) -> str:
    said = summary(reply)
    if not accepted(reply):
        errors = {"error -32001": "not_found", "error -32601": "no_method"}
        return errors.get(said.partition(":")[0], Other(said))
    _, task = a2a.unwrap(reply.json())
    if said == "completed" and task["id"] == request_body(reply)["params"].get("id"):
        return "task" if task.get("artifacts") else "empty"
    return Other(f"Not the task that was asked for. The reply is: {said}")


def _show_closed_door(draft: Json, outcome: Exception | Json) -> View:
    start = str(outcome) if isinstance(outcome, Exception) else "The door started."
    interfaces = json.dumps(draft["supportedInterfaces"])
    return views.facts({"The draft's supportedInterfaces": interfaces, "Starting the door": start})


def _closed_door(draft: Json, outcome: Exception | Json) -> str:
    if isinstance(outcome, Exception):
        return "refuses"
    if "supportedInterfaces" not in outcome:
        return Other("It starts, and what you fetched is not a card")
    if not outcome["supportedInterfaces"]:
        return "serves"
    address = _address_on(outcome)
    is_usual = re.fullmatch(SPELLINGS["slash"], address)
    return "old_address" if is_usual else Other(f"It starts, and its card gives {address}")


def _address_on(card: Json) -> str:
    return str((card.get("supportedInterfaces") or [{}])[0].get("url", "(none)"))


def _where_it_holds(raw: Json, rewritten: Json, keys: Json) -> str:
    if not (raw.get("signatures") or rewritten.get("signatures")):
        return Other("Neither copy is signed")
    verdicts = {
        (True, True): "both",
        (True, False): "door",
        (False, True): "gateway",
        (False, False): "neither",
    }
    return verdicts[_holds(raw, keys), _holds(rewritten, keys)]


def _show_rewrite(raw: Json, rewritten: Json, keys: Json) -> View:
    def row(name: str, card: Json) -> Json:
        return {
            "copy": name,
            "interface url": _address_on(card),
            "signature": views.base.shorten(card.get("signatures", [{}])[0].get("signature", "(none)"), 12),
            "verifies": "yes" if _holds(card, keys) else "no",
        }

    return views.table([row("from_door", raw), row("from_gateway", rewritten)])


def _addresses_that_hold(
    addresses: Mapping[str, str], received: Mapping[str, tuple[Json, Json]]
) -> list[str]:
    return [
        next(
            (key for key, pattern in SPELLINGS.items() if re.fullmatch(pattern, addresses[name])),
            addresses[name],
        )
        for name, copy in received.items()
        if _holds(*copy)
    ]


def _show_candidates(addresses: Mapping[str, str], received: Mapping[str, tuple[Json, Json]]) -> View:
    rows = [
        {
            "signed": addresses[name],
            "received": _address_on(card),
            "verifies": "yes" if _holds(card, keys) else "no",
        }
        for name, (card, keys) in received.items()
    ]
    return views.table(rows, mark=lambda row: row["verifies"] == "yes")


QUESTIONS = [
    Several(
        id="door_completes",
        prompt="Going by the card, which of these requests end in a completed task?",
        options=[
            Option(
                "sentence",
                "The text: Who is on the escalation path?",
                "Understanding a sentence takes a model, or guessing from keywords. The door does neither.",
            ),
            Option(
                "listed",
                "The text: escalation-path",
                "A skill's id is the one thing that the card's description tells a caller to send.",
            ),
            Option(
                "argument",
                "The text: severity-levels SEV1",
                "The door could drop `SEV1` and answer anyway, but it would be answering another question.",
            ),
            Option(
                "unlisted",
                "The text: incident-details",
                "`incident-details` needs an incident's id, which is why it is not on the card.",
            ),
            Option(
                "version_1",
                "The text escalation-path, sent as A2A 1.0",
                "The card lists an interface for 1.0 and one for 0.3, so both have to work.",
            ),
            Option(
                "streamed",
                "The text escalation-path, sent as a stream",
                "The card says `streaming: false`, and the specification then requires an error.",
            ),
        ],
        observe=_completed,
        show=_show_outcomes,
        explanation=(
            "What the card lists works, and everything else gets an error that a program can act on. The "
            "codes are standard: -32602 means invalid parameters and -32004 an unsupported operation. The "
            "specification fixes the code for streaming. Which code fits a sentence or an argument is this "
            "door's choice."
        ),
    ),
    Number(
        id="door_distinct_answers",
        prompt=(
            "You ask for `maintenance-window` in all three ways, restart the door, and ask in all three "
            "again. Once each is out of its envelope, how many **different** answers are among the six?"
        ),
        observe=lambda answers: len({json.dumps(answer, sort_keys=True) for _, answer in answers}),
        show=_show_answers,
        notes={
            2: "A restart would change a time, a counter or a random id. These answers hold none.",
            3: "The envelopes differ, but all three ways call the same function for what goes inside.",
        },
        too_high="No model words these answers, so nothing varies from one call to the next.",
        too_low="All six requests are answered, so there is at least one answer.",
        explanation=(
            "A2A, MCP and REST are three envelopes around one function, `answer` in "
            "`stack/door/register.py`. So their answers cannot drift apart, and only the envelopes need "
            "tests of their own."
        ),
    ),
    Choice(
        id="door_task_lookup",
        prompt="The door has just returned a completed task. You ask for it by its id. What comes back?",
        options=[
            Option(
                "task", "The same task, with its answer", "That needs a store of tasks. The door has none."
            ),
            Option(
                "empty",
                "A completed task with no answer",
                "That would vouch for any id at all, without knowing whether such a task ever ran.",
            ),
            Option("not_found", "An error: task not found"),
            Option(
                "no_method",
                "An error: method not found",
                "Every A2A server has `tasks/get`. Unlike streaming, a card cannot opt out of it.",
            ),
        ],
        observe=_remembered,
        show=lambda reply: views.facts({"HTTP status": reply.status_code, "Reply": summary(reply)}),
        explanation=(
            "The door keeps nothing, and says so with -32001. A2A allows this: the same error covers a task "
            "that finished and was purged. A caller that wants the answer again sends the request again."
        ),
    ),
    Choice(
        id="door_not_in_operation",
        prompt="You start the door with `DOOR_IN_OPERATION=False`. What happens?",
        options=[
            Option(
                "serves",
                "It starts, and serves a card that lists no interface",
                "That card is truthful, but A2A counts an empty required list as a missing field.",
            ),
            Option("refuses", "It does not start, and serves no card"),
            Option(
                "old_address",
                "It starts, and its card keeps the usual address",
                "That card would be valid, and it would send callers to a door that is not in operation.",
            ),
        ],
        observe=_closed_door,
        show=_show_closed_door,
        explanation=(
            "The draft lists no interface, which is the truth. But A2A v1.0.1 requires at least one, so "
            "strict validation rejects it. **Honest and valid are separate tests.** This door will neither "
            "invent an address nor serve an invalid card, so it serves nothing, and names the field."
        ),
    ),
    Choice(
        id="door_signature_survives",
        prompt="You fetch the signed card from the door and through the gateway. Which copy verifies?",
        options=[
            Option(
                "both",
                "Both copies",
                "The gateway passes the signature on untouched, but not the fields that were signed.",
            ),
            Option("door", "Only the door's copy"),
            Option("gateway", "Only the gateway's copy", "The gateway has no key, and signs nothing."),
            Option(
                "neither",
                "Neither copy",
                "Spacing and key order do not matter: signer and verifier both write the card out in one "
                "fixed way first.",
            ),
        ],
        observe=_where_it_holds,
        show=_show_rewrite,
        explanation=(
            "The gateway's `a2a` policy rewrites each interface's address to its own and leaves the "
            "signature as it was. To a verifier, a helpful rewrite looks exactly like tampering. The real "
            "agentgateway does the same."
        ),
    ),
    Several(
        id="door_address_to_sign",
        prompt=(
            "Callers fetch the card from `http://127.0.0.1:PORT`, the gateway. With which of these addresses "
            "on the signed card does their copy verify?"
        ),
        options=[
            Option(
                "no_slash",
                "http://127.0.0.1:PORT",
                "The gateway writes an empty path as `/`. It is the same place, but not the same text.",
            ),
            Option(
                "localhost",
                "http://localhost:PORT/",
                "The gateway writes the host as the caller spelled it, and a signature covers the spelling.",
            ),
            Option(
                "slash",
                "http://127.0.0.1:PORT/",
                "The gateway rewrites `http://127.0.0.1:PORT/` too, but to the very same text.",
            ),
        ],
        observe=_addresses_that_hold,
        show=_show_candidates,
        explanation=(
            "Sign the card **as the caller will receive it**. The rewrite is the caller's scheme, host and "
            "port, followed by the interface's own path (`/` if it has none) and query. If the card already "
            "says exactly that, nothing changes. So a signed card has one public name: callers who reach "
            "the gateway by another get a copy that does not verify."
        ),
    ),
]
