"""One refused model call, as the log, the counters and the trace each saw it."""

from typing import TYPE_CHECKING, Any

import httpx

from labkit import views
from labkit.course import Choice, Option, Several
from labkit.wire import a2a

if TYPE_CHECKING:
    from pandas import DataFrame


def _front_door_status(_: httpx.Response, lines: "DataFrame") -> str:
    return next(iter(lines.query("listener == 'a2a'")["http.status"].astype(str)), "no_line")


def _show_lines(reply: httpx.Response, lines: "DataFrame") -> views.View:
    task = a2a.task(reply)
    columns = ["listener", "http.path", "http.status", "reason", "error", "a2a.task.state"]
    told = views.facts({"Your colleague was told": a2a.status_text(task) or a2a.answer(task)})
    return told + views.table(lines.reindex(columns=columns), mark=lambda row: bool(row["reason"]))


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

_LABELS = ["listener", "status", "reason"]
_LOG_FIELDS = {"listener": "listener", "reason": "reason", "caller": "src.addr", "trace": "trace.id"}


def _changes(before: "DataFrame", after: "DataFrame") -> "DataFrame":
    counts = after.groupby(_LABELS)["value"].sum().to_frame("after")
    counts.insert(0, "before", before.groupby(_LABELS)["value"].sum())
    return counts.fillna(0).astype(int).query("before != after").reset_index()


def _refusal(after: "DataFrame", lines: "DataFrame") -> tuple[dict[str, Any], dict[str, Any]]:
    """The labels of the series that counted the refusal, and its log line."""
    series = after.query("status == '429'").drop(columns=["name", "value"]).tail(1).dropna(axis="columns")
    line = lines[lines["http.status"] == 429]
    return next(iter(series.to_dict("records")), {}), next(iter(line.to_dict("records")), {})


def _counter_knows(_: "DataFrame", after: "DataFrame", lines: "DataFrame") -> list[str]:
    labels, line = _refusal(after, lines)
    return [key for key, field in _LOG_FIELDS.items() if line.get(field) in labels.values()]


def _show_counters(before: "DataFrame", after: "DataFrame", lines: "DataFrame") -> views.View:
    labels, line = _refusal(after, lines)
    return (
        views.heading("The request counters that moved")
        + views.table(_changes(before, after), mark=lambda row: row["status"] == "429")
        + views.side_by_side(
            views.heading("Every label of the marked series") + views.facts(labels),
            views.heading("From the same refusal's log line")
            + views.facts({field: line.get(field) for field in _LOG_FIELDS.values()}),
        )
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


def _failed_steps(spans: "DataFrame") -> list[str]:
    steps = {
        ("gateway", "POST /"): "front_door",
        ("agent", "invoke_agent"): "task",
        ("agent", "execute_tool get_service_status"): "tool",
        ("gateway", "POST /v1/chat/completions"): "model_listener",
        ("model", "chat lab-model"): "model",
    }
    failed = spans.query("status == 'ERROR'")
    return [steps[step] for step in zip(failed["service"], failed["name"], strict=True) if step in steps]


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
            "The refusal began at the second model call, which the gateway answered by itself.",
        ),
        Option(
            "model",
            "The model, for the second model call",
            "The model never received the second call, so it has no span for it at all.",
        ),
    ],
    observe=_failed_steps,
    show=views.waterfall,
    explanation="Find **the deepest error**: the ones above it are its consequences. Here it is a gateway "
    "span with nothing under it, so the request went no further. Compare the first model call, which has "
    "the model's span beneath it. The trace also shows what the failure wasted: one model call and one tool "
    "call were already spent on an answer that never came.",
)

QUESTIONS = [FRONT_DOOR, COUNTER, SPANS]
