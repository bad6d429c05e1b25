"""One refused model call, as the log, the counters and the trace each saw it."""

from typing import TYPE_CHECKING, Any

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.wire.replies import summary

if TYPE_CHECKING:
    from pandas import DataFrame


def _front_door_status(_: httpx.Response, lines: "DataFrame") -> str:
    status = next(iter(lines.query("listener == 'a2a'")["http.status"].astype(str)), "no_line")
    return status if status in ("200", "429", "500", "no_line") else Other(status)


def _show_lines(reply: httpx.Response, lines: "DataFrame") -> views.View:
    columns = ["listener", "http.path", "http.status", "reason", "error", "a2a.task.state"]
    answer = views.facts({"Your colleague was told": summary(reply)})
    return answer + views.table(lines.reindex(columns=columns), mark=lambda row: bool(row["reason"]))


FRONT_DOOR = Choice(
    id="status_at_the_front_door",
    prompt="The agent's second model call gets a 429, and your colleague gets no answer. Which status does "
    "the log give for **their own request**, on the A2A listener?",
    options=[
        Option(
            "429",
            "429",
            "That is on the model listener's line. It answered the agent's request, not your colleague's.",
        ),
        Option(
            "500",
            "500",
            "The agent did not crash. It reported a failed task, and to HTTP a report that arrives is a "
            "success.",
        ),
        Option("200", "200"),
        Option(
            "no_line",
            "None: that request has no line",
            "Every request that a listener handles gets a line, however it ends.",
        ),
    ],
    observe=_front_door_status,
    show=_show_lines,
    explanation="**A failed task travels in a successful HTTP response.** An alert on the A2A listener's "
    "status would have stayed quiet all morning. The failure shows in the field `a2a.task.state`, and its "
    "cause is on another listener's line, which you found by the trace id. There, `reason` says that the "
    "gateway itself refused, and which policy did it.\n\nDo not rely on `a2a.task.state` alone. The gateway "
    "fills it in only for A2A 0.3 replies that are not streamed.",
)

_Fields = dict[Any, Any]
_LABELS = ["listener", "status", "reason"]
_LOG_FIELDS = {"listener": "listener", "reason": "reason", "caller": "src.addr", "trace": "trace.id"}


def _changes(before: "DataFrame", after: "DataFrame") -> "DataFrame":
    counts = after.groupby(_LABELS)["value"].sum().to_frame("after")
    counts.insert(0, "before", before.groupby(_LABELS)["value"].sum())
    return counts.fillna(0).astype(int).query("before != after").reset_index()


def _series(counts: "DataFrame") -> dict[tuple[tuple[str, str], ...], float]:
    labels = counts.drop(columns=["name", "value"])
    return {
        tuple(sorted((str(name), value) for name, value in row.dropna().items())): counts.at[index, "value"]
        for index, row in labels.iterrows()
    }


def _refusal(before: "DataFrame", after: "DataFrame", lines: "DataFrame") -> tuple[_Fields, _Fields]:
    """The labels of the series that counted this run's 429, and its log line. Both are empty without one."""
    earlier = _series(before)
    moved = [dict(labels) for labels, count in _series(after).items() if count > earlier.get(labels, 0)]
    for line in lines[lines["http.status"] == 429].to_dict("records"):
        for labels in moved:
            if (labels["status"], labels["listener"]) == ("429", line["listener"]):
                return labels, line
    return {}, {}


def _counter_knows(before: "DataFrame", after: "DataFrame", lines: "DataFrame") -> list[str] | Other:
    labels, line = _refusal(before, after, lines)
    if not labels:
        return Other("No request of this trace was counted with the status 429")
    return [key for key, field in _LOG_FIELDS.items() if line.get(field) in labels.values()]


def _show_counters(before: "DataFrame", after: "DataFrame", lines: "DataFrame") -> views.View:
    labels, line = _refusal(before, after, lines)
    moved = views.heading("The request counters that moved") + views.table(
        _changes(before, after), mark=lambda row: row["status"] == "429"
    )
    if not labels:
        return moved
    return moved + views.side_by_side(
        views.heading("Every label of the marked series") + views.facts(labels),
        views.heading("From the same refusal's log line")
        + views.facts({field: line.get(field) for field in _LOG_FIELDS.values()}),
    )


COUNTER = Several(
    id="what_a_counter_knows",
    prompt="The refusal adds one to a series of `agentgateway_requests_total`. What can you learn from that "
    "series' labels?",
    options=[
        Option(
            "caller",
            "The address of the caller who was refused",
            "Each new address would need a series of its own, so callers could fill the gateway's memory.",
        ),
        Option(
            "listener",
            "The listener on which it happened",
            "There are only a few listeners, so that label is cheap.",
        ),
        Option(
            "trace",
            "The trace that the request belonged to",
            "Every trace has a new id. A series for each would be a log, and a costly one.",
        ),
        Option(
            "reason",
            "The kind of policy that refused it",
            "`reason` takes one of a few fixed values, such as `RateLimit` or `JwtAuth`.",
        ),
    ],
    observe=_counter_knows,
    show=_show_counters,
    explanation="A counter says **how often, never which one**. Its labels have few possible values, so a "
    "million requests take no more room than ten. That makes counters the thing to chart and to alert on. "
    "When an alert fires, take its listener and reason to the log, which has the caller and the trace id.",
)


def _failed_steps(spans: "DataFrame") -> list[str] | Other:
    if spans.empty:
        return Other("The trace has no spans")
    steps, calls = [], 0
    for span in spans.to_dict("records"):  # They are in the order that they began.
        service, name = span["service"], span["name"]
        listener = span["attributes"].get("listener") if service == "gateway" else None
        is_a_model_call = listener == "llm"
        calls += is_a_model_call
        if span["status"] != "ERROR":
            continue
        if is_a_model_call or service == "model":
            key = "model_listener" if is_a_model_call else "model"
            steps.append(key if calls == 2 else f"The {service}, for model call {calls}")
        elif listener == "a2a":
            steps.append("front_door")
        elif service == "agent" and name.startswith(("invoke_agent", "execute_tool")):
            steps.append("task" if name.startswith("invoke_agent") else "tool")
    return steps


SPANS = Several(
    id="spans_marked_as_errors",
    prompt="Look again at the waterfall in section 1. In this morning's trace, which of these have a span "
    "marked as an error?",
    options=[
        Option(
            "front_door",
            "The gateway, for your colleague's request",
            "To your colleague the gateway relayed a 200, and saw nothing wrong in that.",
        ),
        Option(
            "task",
            "The agent, for the task as a whole",
            "The agent could not finish, and marked `invoke_agent` to say so.",
        ),
        Option(
            "tool",
            "The agent, for its tool call",
            "The tool call had already succeeded. A later failure does not change a span that has ended.",
        ),
        Option(
            "model_listener",
            "The gateway, for the second model call",
            "The refusal did begin there, and that span holds the 429 and its reason. But agentgateway "
            "v1.4.1 never marks a span as an error, whatever it answered.",
        ),
        Option(
            "model",
            "The model, for the second model call",
            "The model never received the second call, so it has no span for it at all.",
        ),
    ],
    observe=_failed_steps,
    show=views.waterfall,
    explanation="**An error mark shows who noticed a failure, not who caused it.** Only the agent marked "
    "spans: its task, and the `chat` call under it that failed. So find the deepest error, and **look one "
    "step further down**. There is a gateway span with `429 RateLimit` and nothing under it, so the request "
    "went no further. Compare the first model call, which has the model's span beneath it. The trace also "
    "shows what the failure wasted: one model call and one tool call were already spent on an answer that "
    "never came.\n\nTo find the gateway's refusals in a collector, search for the attribute `reason`, not "
    "for errors. This is how agentgateway v1.4.1 behaves. A change made after that release "
    "([#3068](https://github.com/agentgateway/agentgateway/pull/3068)) marks the span when the gateway "
    "itself refuses or fails.",
)

QUESTIONS = [FRONT_DOOR, COUNTER, SPANS]
