"""The three kinds of evidence that requests leave: counters, log lines and spans."""

from typing import TYPE_CHECKING, Any

from labkit.errors import LabError
from labkit.wire.client import client_for
from stack.launcher import Stack

if TYPE_CHECKING:
    import pandas

# These columns are always there, so that a filter which matches nothing gives no rows instead of a KeyError.
METRIC_COLUMNS = ("name", "value", "listener", "route", "protocol", "method", "status", "reason")
LOG_COLUMNS = (
    "time", "listener", "route", "protocol", "http.method", "http.path", "http.status", "reason", "error",
    "jwt.sub", "duration", "trace.id", "span.id",
)  # fmt: skip
SPAN_COLUMNS = (
    "trace_id", "span_id", "parent_id", "service", "name", "status", "duration_ms", "start_ns", "end_ns",
    "attributes",
)  # fmt: skip


def metrics(stack: Stack) -> "pandas.DataFrame":
    """One row for each line of the gateway's /metrics page. Labels are columns, and are text."""
    return _frame(metric_rows(stack), METRIC_COLUMNS)


def metric_rows(stack: Stack) -> list[dict[str, Any]]:
    from prometheus_client.parser import text_string_to_metric_families

    if "gateway" not in stack.pids:
        raise LabError("The gateway is not running, and its counters ended with it. Try stack.reset().")
    with client_for(stack) as http:
        page = http.get(f"{stack.urls['metrics']}/metrics").raise_for_status().text
    return [
        {**sample.labels, "name": sample.name, "value": sample.value}
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    ]


def logs(stack: Stack) -> "pandas.DataFrame":
    """One row for each line of the access log, in the order that the requests ended."""
    return _frame(stack.access_log(), LOG_COLUMNS)


def spans(stack: Stack, trace_id: str | None = None) -> "pandas.DataFrame":
    """One row for each span that has ended, in every service, in the order that they began."""
    return _frame(stack.spans(trace_id), SPAN_COLUMNS)


def _frame(rows: list[dict[str, Any]], first: tuple[str, ...]) -> "pandas.DataFrame":
    import pandas

    columns = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    frame = pandas.DataFrame(rows, columns=columns)
    # One missing value would otherwise turn every status from 200 into 200.0.
    whole = {key for row in rows for key, value in row.items() if type(value) is int}
    other = {key for row in rows for key, value in row.items() if type(value) is not int}
    return frame.astype(dict.fromkeys(whole - other, "Int64"))
