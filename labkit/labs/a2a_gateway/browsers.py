"""CORS: who is told what, and who obeys."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Several
from labkit.views.browser import Reading, browser_judge
from labkit.wire import a2a
from labkit.wire.cors import ALLOW_ORIGIN, Fetch


def _preflight_outcome(allowed: httpx.Response, denied: httpx.Response) -> str:
    if denied.status_code != 200:
        return str(denied.status_code)
    return "200_with_header" if ALLOW_ORIGIN in denied.headers else "200_without_header"


PREFLIGHT = Choice(
    id="denied_preflight",
    prompt="A preflight arrives from `http://evil.invalid`, which is not on the list. How does the gateway "
    "answer?",
    options=[
        Option(
            "403",
            "403 Forbidden",
            "A refusal feels as if it should be a 403, but the gateway says no by leaving a header out.",
        ),
        Option("200_without_header", "200, with no Access-Control-Allow-Origin"),
        Option(
            "400",
            "400 Bad Request",
            "Some servers do answer 400, such as Starlette's CORS middleware. This gateway does not.",
        ),
        Option(
            "200_with_header",
            "200, with the allowed origin named in that header",
            "That would also stop a browser, but this gateway only ever echoes the caller's own origin, "
            "when it is allowed.",
        ),
    ],
    observe=_preflight_outcome,
    show=lambda *replies: views.stacked(views.exchange(reply, [ALLOW_ORIGIN]) for reply in replies),
    explanation="Both preflights get 200, so the status tells you nothing. The decision is the presence of "
    "`Access-Control-Allow-Origin`, and it is the browser that acts on it. A test that only looks at the "
    "status passes whatever the policy says.",
)


def _show_readers(web: str, fetches: dict[str, Fetch]) -> views.View:
    readings = [
        Reading(
            embedded=key.startswith("web"),
            server=f"the {key.rpartition('_')[2]}",
            target=str(fetch.response.url).removesuffix(a2a.CARD_PATH),
            readable=fetch.readable,
        )
        for key, fetch in fetches.items()
        if fetch.response
    ]
    return browser_judge(web, readings)


READERS = Several(
    id="who_can_read",
    prompt="Scripts on two pages in your browser fetch the card. Which of them get to read the reply?",
    options=[
        Option(
            "web_gateway",
            "The web client, from the gateway",
            "The web client's origin is on the list, so the gateway names it.",
        ),
        Option(
            "notebook_gateway",
            "This notebook's page, from the gateway",
            "JupyterLab is on the same machine but another port, which makes it another origin, and it is "
            "not on the list.",
        ),
        Option(
            "web_agent",
            "The web client, straight from the agent",
            "The agent sends no CORS headers at all. To a browser, no header means no.",
        ),
    ],
    observe=lambda web, fetches: [key for key, fetch in fetches.items() if fetch.readable],
    show=_show_readers,
    explanation="A simple GET needs no preflight, so all three requests were sent and answered. The browser "
    "then withheld the two replies that did not name the page's origin. The web client works at all only "
    "because the gateway adds a header that the agent does not.",
)


def _post_outcome(reply: httpx.Response) -> str:
    if reply.status_code != 200:
        return "refused"
    return "task" if reply.content and a2a.task(reply) else "empty"


def _show_post(reply: httpx.Response) -> views.View:
    exchange = views.exchange(reply, [ALLOW_ORIGIN])
    if _post_outcome(reply) != "task":
        return exchange
    task = a2a.task(reply)
    return exchange + views.facts({"Task": task["id"], "State": a2a.state(task), "Answer": a2a.answer(task)})


SCRIPTED_POST = Choice(
    id="post_from_denied_origin",
    prompt="A Python script posts a message with `Origin: http://evil.invalid`. What comes back?",
    options=[
        Option(
            "refused",
            "An HTTP error from the gateway",
            "The gateway forwards requests from denied origins. It only leaves its header off the reply.",
        ),
        Option(
            "empty",
            "200 with an empty body",
            "That is how a denied *preflight* is answered. httpx sends none, and goes straight to the POST.",
        ),
        Option("task", "200 with a completed task"),
    ],
    observe=_post_outcome,
    show=_show_post,
    explanation="The header is missing, and httpx does not care. CORS protects a **browser's user** from "
    "other pages. It does not protect a server from anybody, and any program can send whatever `Origin` it "
    "likes. To keep callers out you need authentication, which lab 5.5 adds.",
)

QUESTIONS = [PREFLIGHT, READERS, SCRIPTED_POST]
