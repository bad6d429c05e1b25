import json
import re
from collections.abc import Mapping

import httpx

from labkit import views
from labkit.course.questions import Choice, Option, Other, Several
from labkit.observe.traffic import Traffic
from labkit.views import View
from labkit.views.base import shorten
from labkit.wire import a2a
from labkit.wire.cors import ALLOW_ORIGIN
from labkit.wire.sse import sse_data

ANONYMOUS_CALLS = {
    "GET /api/a2a/manifest": "manifest",
    "POST /api/a2a/tasks": "tasks",
    "POST /api/a2a/messages": "messages",
}
CARD_FIELDS = ("name", "version", "capabilities", "skills", "supportedInterfaces")


def _model_calls(traffic: Traffic) -> View:
    return views.facts({"Model calls that you paid for": len(traffic.model_calls)})


def _show_anonymous_calls(replies: Mapping[str, httpx.Response], traffic: Traffic) -> View:
    rows = [
        {
            "request": f"{reply.request.method} {reply.request.url.path}",
            "status": reply.status_code,
            ALLOW_ORIGIN: reply.headers.get(ALLOW_ORIGIN, "(absent)"),
        }
        for reply in replies.values()
    ]
    return views.table(rows) + _model_calls(traffic)


def _status(reply: httpx.Response) -> str:
    return shorten(f"HTTP {reply.status_code} {reply.text}".strip(), 200)


def _served(replies: Mapping[str, httpx.Response], traffic: Traffic) -> list[str]:
    """This goes by the request that was sent, since the name beside it may be out of date."""
    calls = [f"{one.request.method} {one.request.url.path}" for one in replies.values() if one.is_success]
    return [ANONYMOUS_CALLS.get(call, call) for call in calls]


def _cors_outcome(reply: httpx.Response, traffic: Traffic) -> str:
    if not traffic.model_calls:
        by_the_gateway = reply.is_client_error and any("reason" in line for line in traffic.log)
        return "refused" if by_the_gateway else Other(f"No task ran. The reply was {_status(reply)}")
    if not reply.is_success:
        return Other(f"The task failed: {_status(reply)}")
    allowed = reply.headers.get(ALLOW_ORIGIN)
    return {None: "unreadable", "*": "readable"}.get(
        allowed, Other(f"The task runs, and the reply allows {allowed}")
    )


def _card_faults(manifest: object) -> dict[str, str]:
    from labkit.wire.cards import problems

    return dict(problems(manifest))


def _passing_fields(manifest: object) -> list[str]:
    faulty = {re.split(r"[.\[]", path)[0] for path in _card_faults(manifest)}
    return [field for field in CARD_FIELDS if field not in faulty] if isinstance(manifest, dict) else []


def _show_card_faults(manifest: object) -> View:
    faults = _card_faults(manifest)
    findings = dict.fromkeys(_passing_fields(manifest), "Passes") | faults
    fields = dict.fromkeys([*(field for field in CARD_FIELDS if field in findings), *faults])
    rows = [{"field": field, "as an agent card": findings[field]} for field in fields]
    return views.table(rows, mark=lambda row: row["field"] in faults)


def _tasks_address(reply: httpx.Response) -> str | None:
    try:
        return str(reply.json()["endpoints"]["tasks"])
    except (ValueError, LookupError, TypeError):
        return None


def _advertised(reply: httpx.Response) -> str:
    if (address := _tasks_address(reply)) is None:
        return Other(f"No manifest came back: {_status(reply)}")
    beginnings = {
        "public": r"https://studio\.lab\.test/",
        "public_http": r"http://studio\.lab\.test/",
        "no_port": r"http://localhost/",
        "backend": r"http://localhost:\d+/",
    }
    return next((key for key, pattern in beginnings.items() if re.match(pattern, address)), Other(address))


def _show_advertised(reply: httpx.Response) -> View:
    if (address := _tasks_address(reply)) is None:
        return views.exchange(reply)
    asked = f"{reply.request.url.scheme}://{reply.request.headers['host']}{reply.request.url.path}"
    return views.facts({"You asked for": asked, "endpoints.tasks": address})


def _ending(reply: httpx.Response) -> str:
    if reply.status_code == 500:
        return "status_500"
    if not a2a.is_stream(reply):
        return Other(f"No stream: {_status(reply)}")
    kinds = [_kind_of(event) for event in sse_data([reply.text])]
    chunks, last = kinds.count("chunk"), tuple(kind for kind in kinds if kind != "chunk")
    offered = {
        ("an error event",): "error_only",
        ("an error event", "[DONE]"): "error_then_done",
        (): "nothing",
    }
    if chunks == 3 and last in offered:
        return offered[last]
    count = "1 chunk" if chunks == 1 else f"{chunks} chunks"
    return Other(f"Status {reply.status_code}: {count}, then {', then '.join(last) or 'nothing more'}")


def _kind_of(event: str) -> str:
    if event == "[DONE]":
        return event
    return "an error event" if "error" in json.loads(event) else "chunk"


def _show_stream(reply: httpx.Response) -> View:
    lines = [f"← {reply.status_code} {reply.reason_phrase}", *filter(None, reply.text.splitlines())]
    return views.code("\n".join([*lines, "(the response ends)"]))


QUESTIONS = [
    Several(
        id="studio_serves_strangers",
        prompt="A script with no token claims to be from `http://evil.invalid`. Which of its calls succeed?",
        options=[
            Option(
                "manifest",
                "GET /api/a2a/manifest",
                "A manifest is there to be found, so it asks for no token.",
            ),
            Option(
                "tasks",
                "POST /api/a2a/tasks",
                "Tasks cost money, so you might expect a check. But `auth.type: none` is meant literally.",
            ),
            Option(
                "messages",
                "POST /api/a2a/messages",
                "The manifest says `none` for the whole app, yet `messages` checks for a token.",
            ),
        ],
        observe=_served,
        show=_show_anonymous_calls,
        explanation=(
            "A stranger ran a task on your model. All three replies carry the same CORS header, the refusal "
            "included, so that header had no part in who got in. Its `*` adds a second problem: any web page "
            "may call Studio from a visitor's browser and read the reply."
        ),
    ),
    Choice(
        id="studio_behind_cors",
        prompt="The same script posts a task through that gateway, from `http://evil.invalid`. What happens?",
        options=[
            Option(
                "refused",
                "The gateway refuses it, and no task runs",
                "A CORS policy adds headers for a browser to read. It forwards this request like any other.",
            ),
            Option(
                "unreadable",
                "The task runs, and the reply has no allow-origin header",
                "The gateway adds no such header for this origin, but it does not remove Studio's own.",
            ),
            Option("readable", "The task runs, and the reply allows every origin"),
        ],
        observe=_cors_outcome,
        show=lambda reply, traffic: views.exchange(reply, [ALLOW_ORIGIN]) + _model_calls(traffic),
        explanation=(
            "**CORS is not authentication.** It tells a browser what a page may do, and a script never asks. "
            "Here even Studio's wildcard came through. To keep strangers out, something has to check who "
            "is calling."
        ),
    ),
    Several(
        id="manifest_as_a_card",
        prompt="You validate the manifest as an A2A v1.0.1 agent card. Which of these required fields pass?",
        options=[
            Option("name", "name", "Both formats have a `name`, and both make it text."),
            Option(
                "capabilities",
                "capabilities",
                "A card's `capabilities` is an object of features such as `streaming`, not a list.",
            ),
            Option("skills", "skills", "What a card calls skills, Studio lists under `capabilities`."),
            Option("version", "version", "Both formats have a `version`, and both make it text."),
            Option(
                "supportedInterfaces",
                "supportedInterfaces",
                "Studio's addresses are under `endpoints`, where no A2A client looks.",
            ),
        ],
        observe=_passing_fields,
        show=_show_card_faults,
        explanation=(
            "**This manifest is not an agent card**, whatever its path and `protocolVersion` suggest. An A2A "
            "client would find no interface to call. Nor can the gateway's `a2a` policy help: it rewrites "
            "the addresses of cards only. Studio has to be published as the plain HTTP app that it is."
        ),
    ),
    Choice(
        id="studio_advertised_address",
        prompt="You fetch the manifest as `https://studio.lab.test`, and the gateway passes that on to "
        "`localhost:8091`. How does `endpoints.tasks` begin?",
        options=[
            Option("public", "https://studio.lab.test/", "Only the gateway saw that name and that scheme."),
            Option(
                "public_http",
                "http://studio.lab.test/",
                "Some proxies pass the caller's `Host` on. This one names the backend instead.",
            ),
            Option("no_port", "http://localhost/"),
            Option(
                "backend",
                "http://localhost:PORT/, with Studio's own port",
                "For a backend given by name, the gateway sends that name as `Host`, without the port.",
            ),
        ],
        observe=_advertised,
        show=_show_advertised,
        explanation=(
            "Studio describes the request that *it* received: plain HTTP, with `Host: localhost`. A caller "
            "who follows that address calls their own machine. Proxies usually report the original in the "
            "headers `X-Forwarded-Host` and `X-Forwarded-Proto`, and Studio honours both. This gateway, like "
            "the real agentgateway, adds neither unless its config says so."
        ),
    ),
    Choice(
        id="studio_stream_failure",
        prompt="The model dies after three words of a streamed task. What does Studio's caller get?",
        options=[
            Option(
                "status_500",
                "Status 500 and an error",
                "That is how an unstreamed task fails. A stream's status is sent before its first word.",
            ),
            Option("error_only", "Status 200: three chunks, then an error event"),
            Option(
                "error_then_done",
                "Status 200: three chunks, an error event, then [DONE]",
                "Studio keeps `[DONE]` for success, so that it alone says that the answer is whole.",
            ),
            Option(
                "nothing",
                "Status 200: three chunks, then nothing more",
                "You see that when Studio itself or the network dies. Here Studio lives to report it.",
            ),
        ],
        observe=_ending,
        show=_show_stream,
        explanation=(
            "The status says 200 and the text reads like a sentence, but *only after the backup* is gone. "
            "**Only `[DONE]` means finished.** An error event means that the task failed. "
            "A stream that ends with neither was cut, and you cannot know what became of the task."
        ),
    ),
]
