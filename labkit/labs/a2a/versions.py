"""A2A 0.3 against 1.0: how the agent tells them apart, and what the SDK picks."""

import json

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.evaluation.fold import fold
from labkit.wire import a2a
from labkit.wire.replies import summary, task_in

_SENDS = {"message/send": "0.3", "message/stream": "0.3", "SendMessage": "1.0", "SendStreamingMessage": "1.0"}
_ADDRESSES = {"/": "0.3", a2a.RPC_PATH: "1.0"}
# The versions of the body, the address and the header that each option's label speaks of.
_MIXTURES = {
    "old_bare": ("0.3", "0.3", None),
    "new_bare": ("1.0", "1.0", None),
    "new_named": ("1.0", "1.0", "1.0"),
    "old_named": ("0.3", "0.3", "1.0"),
    "new_elsewhere": ("1.0", "0.3", "1.0"),
}


def _method(request: httpx.Request) -> str:
    return str(json.loads(request.content or "{}").get("method", ""))


def _request_row(request: httpx.Request) -> dict[str, str]:
    return {
        "request": f"{request.method} {request.url.path}",
        "JSON-RPC method": _method(request),
        "A2A-Version": request.headers.get("a2a-version", "(none)"),
    }


def _version_rows(replies: dict[str, httpx.Response]) -> list[a2a.Json]:
    return [
        _request_row(reply.request)
        | {"HTTP": reply.status_code, "reply": "a task" if task_in(reply) else summary(reply)}
        for reply in replies.values()
    ]


def _mixture(request: httpx.Request) -> tuple[str | None, ...]:
    return _SENDS.get(_method(request)), _ADDRESSES.get(request.url.path), request.headers.get("a2a-version")


def _mixtures_that_work(replies: dict[str, httpx.Response]) -> list[str] | Other:
    if {key: _mixture(reply.request) for key, reply in replies.items()} == _MIXTURES:
        return [key for key, reply in replies.items() if task_in(reply)]
    line = "{JSON-RPC method} by {request}, with A2A-Version {A2A-Version}: {reply}"
    return Other("\n".join(map(line.format_map, _version_rows(replies))))


def _show_versions(replies: dict[str, httpx.Response]) -> views.View:
    return views.table(_version_rows(replies), mark=lambda row: row["reply"] == "a task")


VERSION_HEADER = Several(
    id="version_header",
    prompt="Which of these requests start a task?",
    options=[
        Option(
            "old_bare",
            "A 0.3 body, at the 0.3 address, with no header",
            "A request that names no version is read as 0.3, so that clients older than the header keep "
            "working.",
        ),
        Option(
            "new_bare",
            "A 1.0 body, at the 1.0 address, with no header",
            "Neither the address nor the method's name counts. With no header this is a 0.3 request, and "
            "0.3 has no `SendMessage`.",
        ),
        Option(
            "new_named",
            "A 1.0 body, at the 1.0 address, with A2A-Version: 1.0",
            "A 1.0 client should send just this: a body, an address and a header that all agree.",
        ),
        Option(
            "old_named",
            "A 0.3 body, at the 0.3 address, with A2A-Version: 1.0",
            "The agent takes the header at its word, and 1.0 has no `message/send`. Adding the header to an "
            "old client breaks it.",
        ),
        Option(
            "new_elsewhere",
            "A 1.0 body, at the 0.3 address, with A2A-Version: 1.0",
            "This agent serves both versions at both addresses. Another may not, so use the address that "
            "its card gives.",
        ),
    ],
    observe=_mixtures_that_work,
    show=_show_versions,
    explanation="**The header decides**, and no header means 0.3. So a gateway that drops `A2A-Version` on "
    "the way breaks every 1.0 client and no 0.3 one. Look at the HTTP column too: a JSON-RPC error comes "
    "with status 200, so `raise_for_status()` will not notice it. A client must look for `error` in the "
    "body.",
)


def _old_test(reply: a2a.Json) -> str:
    if "result" not in reply:
        return Other(f"The request was refused, so there is no task to test: {fold([reply]).error}")
    try:
        return str(reply["result"]["status"]["state"] == "completed").lower()
    except KeyError:
        return "key_error"


def _show_shapes(old: a2a.Json, new: a2a.Json) -> views.View:
    def outline(reply: a2a.Json) -> views.View:
        kind, task = a2a.unwrap(reply)
        if kind != "task" or "status" not in task:
            return views.heading("A reply with no task") + views.json_block(reply)
        version = "0.3" if "kind" in task else "1.0"
        brief = ({"kind": task["kind"]} if "kind" in task else {}) | {
            "status": {"state": task["status"]["state"]},
            "artifacts": [{"parts": artifact["parts"]} for artifact in task.get("artifacts", [])],
        }
        result = {"task": brief} if "task" in reply["result"] else brief
        return views.heading(f"{version}, without ids, history and metadata") + views.json_block(
            {"result": result}
        )

    return views.side_by_side(outline(old), outline(new))


OLD_READER = Choice(
    id="old_reader_new_reply",
    prompt='A 0.3 client tests `reply["result"]["status"]["state"] == "completed"`. '
    "You upgrade its request to 1.0 and leave that line alone. The task completes. What does the line do?",
    options=[
        Option(
            "true",
            "It gives True, as before",
            "The replies changed as much as the requests. Compare what each holds under `result`.",
        ),
        Option(
            "false",
            "It gives False, with no error",
            "It would, since the state has a new spelling, but it does not get that far. That is the bug "
            "that you meet second.",
        ),
        Option("key_error", "It raises KeyError"),
    ],
    observe=lambda old, new: _old_test(new),
    show=_show_shapes,
    explanation="An agent may reply to a message with a task, or with just a message. 0.3 says which in a "
    '`kind` field, and 1.0 by **wrapping** it: `{"task": ...}` or `{"message": ...}`. '
    "Fix the `KeyError` and a quieter bug remains, because `completed` is now `TASK_STATE_COMPLETED`, and "
    "the comparison is simply false.",
)


def _method_of_the_sdk(requests: list[httpx.Request], events: list[a2a.Json]) -> str:
    methods = {_method(request) for request in requests if request.method == "POST"}
    if len(methods) == 1 and methods <= _SENDS.keys():
        return methods.pop()
    sent = [f"{request.method} {request.url.path} {_method(request)}".strip() for request in requests]
    return Other(f"It sent {', then '.join(sent)}" if sent else "No request was noted")


SDK_CHOICE = Choice(
    id="what_the_sdk_sends",
    prompt="You give the SDK only the agent's origin, and call `send_message` with its default settings. "
    "Which method does it send?",
    options=[
        Option(
            "message/send",
            "message/send, the 0.3 way to wait for a task",
            "The card lists 0.3 first, but this SDK looks through the JSON-RPC interfaces for version 1.0.",
        ),
        Option(
            "message/stream",
            "message/stream, the 0.3 way to watch its events",
            "It does stream. But it takes 1.0 when the card offers it, wherever that stands in the list.",
        ),
        Option(
            "SendMessage",
            "SendMessage, the 1.0 way to wait for a task",
            "The version is right. But the card says that the agent can stream, and by default the SDK then "
            "does.",
        ),
        Option("SendStreamingMessage", "SendStreamingMessage, the 1.0 way to watch"),
    ],
    observe=_method_of_the_sdk,
    show=lambda requests, events: (
        views.table(map(_request_row, requests))
        + views.heading("What your loop was given")
        + views.timeline(events)
    ),
    explanation="The SDK did what your client does: it read the card, chose an interface and set the "
    "header. It also chose to stream, which is why `send_message` gives you events and not one task. Those "
    "choices came **from the card**, so whoever can change a card can steer its clients. Lab 5.3 shows a "
    "gateway doing that.",
)

QUESTIONS = [VERSION_HEADER, OLD_READER, SDK_CHOICE]
