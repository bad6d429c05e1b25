"""What the evidence misses, what it loses, and what it should not hold."""

from collections import Counter
from typing import TYPE_CHECKING
from urllib.parse import unquote

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Sentence, Several
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire.replies import summary

if TYPE_CHECKING:
    from pandas import DataFrame

ByPort = dict[str, tuple[httpx.Response, dict[str, int]]]

_PORTS = [
    Option(
        "gateway_llm",
        "The gateway's model listener, :4000",
        "The model listener is the right port, and it leaves all three kinds.",
    ),
    Option(
        "gateway_mcp",
        "The gateway's MCP listener, :3000",
        "The MCP listener is the wrong one, but it is a listener. A refusal is recorded like any other "
        "request.",
    ),
    Option(
        "ready",
        "The gateway's readiness port, :15021",
        "The gateway owns the readiness port, but only to say that it is up. Requests to it pass through no "
        "route.",
    ),
    Option(
        "model",
        "The model's own port, :11434",
        "The gateway never sees a request to the model's own port. The model adds spans only to a trace "
        "that its caller began, and this caller began none.",
    ),
]


def _show_ports(by_port: ByPort) -> views.View:
    labels = {option.key: option.label for option in _PORTS}
    rows = [
        {"sent to": labels.get(key, key), "status": reply.status_code, **new}
        for key, (reply, new) in by_port.items()
    ]
    return views.table(rows, mark=lambda row: not row["log lines"])


PORTS = Several(
    id="ports_that_leave_evidence",
    prompt="The same chat request goes to four ports. Which leave **any** evidence: a log line, a count or "
    "a span?",
    options=_PORTS,
    observe=lambda by_port: [key for key, (_, new) in by_port.items() if any(new.values())],
    show=_show_ports,
    explanation="Two requests left **no evidence anywhere**. One of them failed, so its sender will "
    "complain, and you will find nothing. The other is worse: it got a 200, so the model did the work, "
    "nothing limited or counted it, and nobody will complain. The gateway's evidence covers **what reached "
    "its listeners**, which is not the same as what happened.",
)


def _logged(_: httpx.Response, traffic: Traffic) -> str:
    listeners = Counter(line["listener"] for line in traffic.log)
    if not listeners:
        return "nothing"
    if listeners.keys() == {"mcp", "llm"}:
        return "inner"
    if listeners == {"a2a": 1, "mcp": 2, "llm": 2}:
        return "all"
    return Other(
        "New lines: " + ", ".join(f"{count} on the {name} listener" for name, count in listeners.items())
    )


def _show_direct(reply: httpx.Response, traffic: Traffic) -> views.View:
    fields = ("listener", "http.path", "http.status", "trace.id")
    rows = [{field: line.get(field) for field in fields} for line in traffic.log]
    return views.facts({"The reply": shorten(summary(reply), 120)}) + views.table(rows)


DIRECT = Choice(
    id="log_of_a_direct_message",
    prompt="You send the usual question straight to the agent, with no `traceparent`. What is new in the "
    "gateway's log?",
    options=[
        Option(
            "nothing",
            "No line at all",
            "Your request went around the gateway, but the agent's own requests still go through it.",
        ),
        Option("inner", "Tool and model calls only"),
        Option(
            "all",
            "The same five lines as before",
            "The A2A line is missing. The agent does not report to the gateway what it was asked.",
        ),
    ],
    observe=_logged,
    show=_show_direct,
    explanation="The work shows, but **not who asked for it**. These lines share a trace id, which the "
    "agent made up, and no A2A line has it. A trace with tool and model calls but no A2A request is a sign "
    "that someone has found the agent's own port.",
)

_KINDS = {
    "log": "Its log lines",
    "counter": "Refusals counted since the gateway started",
    "trace": "Spans in its trace",
}


def _still_there(before: dict[str, int], after: dict[str, int]) -> list[str] | Other:
    # The counter alone cannot tell, because it also holds the refusals of earlier runs.
    if not (before["log"] and before["counter"]):
        return Other("No rate limit refused a request of this trace")
    return [kind for kind, count in after.items() if count]


RESTART = Several(
    id="evidence_after_a_restart",
    prompt="The refusal happens, and then the gateway is restarted. Which evidence of it can you still read?",
    options=[
        Option("log", "Its log lines", "Each log line left the process as soon as it was written."),
        Option(
            "counter",
            "Its count on /metrics",
            "A counter is a number in the gateway's memory. A new process starts from nothing.",
        ),
        Option("trace", "Its spans", "Each span left the process when it ended."),
    ],
    observe=_still_there,
    show=lambda before, after: views.table(
        [
            {"evidence": _KINDS.get(kind, kind), "before": before[kind], "after": after[kind]}
            for kind in before
        ],
        mark=lambda row: row["before"] != row["after"],
    ),
    explanation="Log lines and spans are **sent out**, but counters wait to be **fetched**, and a restart "
    "loses whatever nobody has scraped. Prometheus keeps the history, and takes a counter that falls to "
    "mean a restart.\n\nThe lab keeps log lines and spans in files. Real agentgateway prints its log and "
    "sends its spans to a collector, so they last only if something is there to store them.",
)


def _where_found(addresses: dict[str, str], stored: dict[str, "DataFrame"]) -> dict[str, list[str]]:
    texts = {kind: unquote(frame.to_csv()) for kind, frame in stored.items()}
    return {place: [kind for kind in texts if address in texts[kind]] for place, address in addresses.items()}


def _show_addresses(addresses: dict[str, str], stored: dict[str, "DataFrame"]) -> views.View:
    rows = [
        {"address": addresses[place]} | {kind: "found" if kind in kinds else "no" for kind in stored}
        for place, kinds in _where_found(addresses, stored).items()
    ]
    table = views.table(rows, mark=lambda row: "found" in row.values())
    if stored["log"].empty:
        return table + views.text("The log has no new line.")
    line = stored["log"].iloc[-1].dropna().to_dict()
    return (
        table
        + views.facts({"The last line's http.path": line.get("http.path")})
        + views.folded("The whole log line", views.facts(line))
    )


ADDRESSES = Several(
    id="addresses_in_the_evidence",
    prompt="Which of the addresses can now be found in the log, the counters or the spans?",
    options=[
        Option(
            "message",
            "The one in the message's text",
            "The gateway reads the body to name its method, but records none of its text.",
        ),
        Option(
            "header",
            "The one in a request header",
            "A header such as `x-customer` is recorded only if the config asks for it.",
        ),
        Option(
            "query",
            "The one in the URL's query",
            "The field `http.path` holds the query as well as the path.",
        ),
    ],
    observe=lambda *evidence: [place for place, kinds in _where_found(*evidence).items() if kinds],
    show=_show_addresses,
    explanation="**Whatever is in a URL gets written down**, here in both the log and a span. Keep keys and "
    "personal data in headers and bodies. The other side of that privacy is that this evidence cannot tell "
    "you what was asked or answered. For that you need the task, which the agent stores.",
)

NOTHING = Sentence(
    id="nothing_in_the_log",
    prompt="A colleague is sure that they called the model at 09:14, and the gateway's log has no such "
    "line. What do you check next, and why?",
    explanation="*Ask for the exact URL that they called, because a request that misses "
    "the listeners leaves no evidence.* Then send a request of your own through the right port and find its "
    "line. That shows that the log works, and that no filter drops such requests. Only then does a missing "
    "line mean anything.",
)

QUESTIONS = [PORTS, DIRECT, RESTART, ADDRESSES, NOTHING]
