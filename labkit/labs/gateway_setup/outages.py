"""What a caller, the readiness page and the log each show when a process is down."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire import a2a
from labkit.wire.replies import state_in, summary, task_in

Attempt = tuple[httpx.Response | httpx.HTTPError, Traffic]


def symptom(outcome: httpx.Response | httpx.HTTPError) -> str:
    """What a caller can tell from sending one message."""
    if isinstance(outcome, httpx.HTTPError):
        return f"httpx.{type(outcome).__name__}: {outcome}"
    return f"HTTP 200, {summary(outcome)}" if state_in(outcome) else summary(outcome)


def _readiness(page: httpx.Response, attempt: httpx.Response) -> str:
    options = {(503, "not ready"): "not_ready", (200, "degraded"): "degraded", (200, "ready"): "ready"}
    return options.get((page.status_code, page.text.strip()), Other(shorten(symptom(page))))


READINESS = Choice(
    id="ready_without_backends",
    prompt="The agent, the tools and the model are all dead. What does the gateway's readiness page say?",
    options=[
        Option(
            "not_ready",
            "503, not ready",
            "That would need the gateway to probe its backends. It learns that one is dead only when a "
            "request fails.",
        ),
        Option(
            "degraded",
            "200, degraded",
            "The page has no word for something in between, because it never looks at a backend.",
        ),
        Option("ready", "200, ready"),
    ],
    observe=_readiness,
    show=lambda page, attempt: (
        views.exchange(page) + views.facts({"A real question, just afterwards": symptom(attempt)})
    ),
    explanation="**Ready is not healthy.** Ready means that the gateway has a config and is listening. That "
    "is the right answer for a platform: if a dead model made the gateway unready, the listeners that still "
    "work would lose their traffic too. To learn whether the *system* works, send it a real question.",
)


def _gateway_down(attempt: Attempt) -> str:
    outcome, traffic = attempt
    if isinstance(outcome, httpx.HTTPError):
        return "no_response" if isinstance(outcome, httpx.TransportError) else Other(symptom(outcome))
    from_the_agent = any(hop.route == ("notebook", "agent") for hop in traffic.hops)
    if outcome.status_code in (502, 503) or (outcome.status_code == 200 and from_the_agent):
        return str(outcome.status_code)
    return Other(symptom(outcome))


GATEWAY_DOWN = Choice(
    id="gateway_is_down",
    prompt="Only the **gateway** is dead. What does your question get?",
    options=[
        Option(
            "502",
            "502 Bad Gateway",
            "Despite its name, a 502 comes from a gateway that is alive and has had a bad reply from a "
            "backend.",
        ),
        Option("no_response", "No HTTP response"),
        Option(
            "503",
            "503 Service Unavailable",
            "A status has to be sent by somebody, and nobody is listening on that port.",
        ),
        Option(
            "200",
            "200, from the agent itself",
            "Nothing falls back to the agent's port. A client that did would skip every rule whenever the "
            "gateway failed.",
        ),
    ],
    observe=_gateway_down,
    show=lambda attempt: views.facts(
        {"The caller got": symptom(attempt[0]), "New lines in the access log": len(attempt[1].log)}
    ),
    explanation="The connection was refused before any HTTP was spoken, so there is no status and no log "
    "line. An alert that counts errors in the gateway's log stays silent through this outage. Something "
    "outside the gateway has to watch it.",
)


def _outage_row(process: str, attempt: Attempt) -> dict[str, str]:
    outcome, traffic = attempt
    failed_at = {f"{line['listener']} ({line['http.status']})" for line in traffic.log if "error" in line}
    task = task_in(outcome) if isinstance(outcome, httpx.Response) else None
    return {
        "dead": process,
        "the caller got": symptom(outcome),
        "the task's error": a2a.status_metadata(task).get("error", "") if task else "",
        "listener that logged an error": ", ".join(sorted(failed_at)),
    }


BACKEND_DOWN = Several(
    id="outages_that_show",
    prompt="Now the gateway is up, and one backend is dead. For which of them does your question get an "
    "HTTP error status (500 or above)?",
    options=[
        Option("agent", "The agent", "The gateway could not connect to the agent, and told you so itself."),
        Option(
            "tools",
            "The tools",
            "The gateway did send a 500 for the dead tools, but to the agent, on the MCP listener.",
        ),
        Option(
            "model",
            "The model",
            "The 503 for the dead model went to the agent. The agent then answered you normally, with bad "
            "news.",
        ),
    ],
    observe=lambda outages: [
        process
        for process, (outcome, _) in outages.items()
        if isinstance(outcome, httpx.Response) and outcome.is_server_error
    ],
    show=lambda outages: views.table(_outage_row(*outage) for outage in outages.items()),
    explanation="An error status goes to whoever called the dead process. You called the agent, so only "
    "its death reaches you as a status, and `upstream call failed` is proof that the gateway is alive. "
    "A fault further back arrives as **HTTP 200 with a failed task**, which names its cause in "
    '`task["status"]["message"]["metadata"]["error"]`. In the log, the listener with the error points '
    "at the dead backend.",
)

QUESTIONS = [READINESS, GATEWAY_DOWN, BACKEND_DOWN]
