"""CORS: which headers the gateway sends, and which clients obey them."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.labs.a2a_gateway.tasks import GATEWAY_REFUSALS
from labkit.views.browser import Reading, browser_judge
from labkit.wire import a2a
from labkit.wire.cors import ALLOW_ORIGIN, Fetch
from labkit.wire.replies import state_in, summary, task_in

NOTEBOOK_PAGE = "http://localhost:8888"


def _preflight_outcome(allowed: httpx.Response, denied: httpx.Response) -> str:
    request, named = denied.request, denied.headers.get(ALLOW_ORIGIN)
    if request.method != "OPTIONS" or "origin" not in request.headers:
        return Other(f"The request was not a preflight. It got HTTP {denied.status_code}.")
    if denied.status_code in (400, 403):
        return str(denied.status_code)
    if denied.status_code != 200:
        return Other(summary(denied))
    if named is None:
        return "200_without_header"
    if named == allowed.request.headers.get("origin") != request.headers["origin"]:
        return "200_with_header"
    return Other(f"200, and Access-Control-Allow-Origin lets this origin in: {named}")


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


def _replies(fetches: dict[str, Fetch]) -> dict[str, httpx.Response]:
    """A fetch that its preflight stopped has only the reply to that preflight."""
    return {key: reply for key, fetch in fetches.items() if (reply := fetch.response or fetch.preflight)}


def _as_the_options_say(web: str, fetches: dict[str, Fetch]) -> bool:
    """Whether each page asked its server for the card, and the server sent it."""
    replies = _replies(fetches)
    pages = {key: reply.request.headers["origin"] for key, reply in replies.items()}
    return (
        pages == {"web_gateway": web, "notebook_gateway": NOTEBOOK_PAGE, "web_agent": web}
        and replies["web_gateway"].url == replies["notebook_gateway"].url != replies["web_agent"].url
        and all(reply.is_success and reply.url.path == a2a.CARD_PATH for reply in replies.values())
    )


def _who_read(web: str, fetches: dict[str, Fetch]) -> list[str] | Other:
    if _as_the_options_say(web, fetches):
        return [key for key, fetch in fetches.items() if fetch.readable]
    return Other(
        "\n".join(
            f"• A page at {reply.request.headers['origin']} {'can' if fetches[key].readable else 'cannot'} "
            f"read the HTTP {reply.status_code} from {reply.url}"
            for key, reply in _replies(fetches).items()
        )
        or "No page fetched anything."
    )


def _show_readers(web: str, fetches: dict[str, Fetch]) -> views.View:
    replies = _replies(fetches)
    if not _as_the_options_say(web, fetches):  # The browser can repeat only the lab's own three requests.
        return views.table(
            {"fetch": key, "status": reply.status_code, "the CORS check": fetches[key].reason}
            for key, reply in replies.items()
        )
    readings = [
        Reading(
            embedded=key.startswith("web"),
            server=f"the {key.rpartition('_')[2]}",
            target=str(reply.url).removesuffix(a2a.CARD_PATH),
            readable=fetches[key].readable,
        )
        for key, reply in replies.items()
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
    observe=_who_read,
    show=_show_readers,
    explanation="A simple GET needs no preflight, so all three requests were sent and answered. The browser "
    "then withheld the two replies that did not name the page's origin. The web client works at all only "
    "because the gateway adds a header that the agent does not.",
)


def _post_outcome(reply: httpx.Response) -> str:
    if reply.status_code in GATEWAY_REFUSALS:
        return "refused"
    if reply.status_code == 200 and not reply.content:
        return "empty"
    return "task" if state_in(reply) == "completed" else Other(summary(reply))


def _show_post(reply: httpx.Response) -> views.View:
    exchange, task = views.exchange(reply, [ALLOW_ORIGIN]), task_in(reply)
    if not task or a2a.is_stream(reply):  # The task of a stream holds no answer.
        return exchange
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
