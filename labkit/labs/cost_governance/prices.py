"""Two calls that cost money and that the log does not price."""

from typing import Any

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.labs.cost_governance.shop import COST, INPUT, OUTPUT
from labkit.observe.traffic import Traffic

Row = dict[str, Any]
_ABSENT = "(no such field)"
_KINDS = {
    "plain": "A plain call",
    "stream": "A stream",
    "quiet": "A stream with include_usage: false",
}


def _cost_of_the_last(traffic: Traffic, before: list[Row], after: list[Row]) -> str:
    if not traffic.log:
        return Other("No call reached the gateway.")
    line = traffic.log[-1]
    if line.get("http.status") != 200:
        if traffic.model_calls and traffic.model_calls[-1]["status"] != 200:
            return Other(f"The model itself failed, with HTTP {line.get('http.status')}.")
        return "refused"
    if COST not in line:
        return "absent"
    if float(line[COST]) == 0:
        return "zero"
    model = line["gen_ai.request.model"]
    return "nearest" if model == "large-1-preview" else Other(f"{model} was priced, at {line[COST]} dollars.")


def _growth(before: list[Row], after: list[Row]) -> list[Row]:
    """The series that grew, and by how much. A reload keeps the counts of earlier cells."""

    def labels(row: Row) -> frozenset[tuple[str, Any]]:
        return frozenset(item for item in row.items() if item[0] != "value")

    earlier = {labels(row): row["value"] for row in before}
    return [row | {"value": more} for row in after if (more := row["value"] - earlier.get(labels(row), 0))]


def _show_prices(traffic: Traffic, before: list[Row], after: list[Row]) -> views.View:
    lines = [
        {
            "model": line.get("gen_ai.request.model"),
            "status": line.get("http.status"),
            "tokens in": line.get(INPUT),
            "tokens out": line.get(OUTPUT),
            COST: line.get(COST, _ABSENT),
        }
        for line in traffic.log
    ]
    series = [
        {
            "counter": row["name"].removeprefix("agentgateway_"),
            "model": row.get("gen_ai_request_model"),
            "status": row.get("status"),
            "grew by": f"{row['value']:g}",
        }
        for row in _growth(before, after)
        if "cost" in row["name"] and row["name"].endswith("_total")
    ]
    series.sort(key=lambda row: (row["counter"], str(row["model"])))
    log = views.table(lines, mark=lambda row: row[COST] == _ABSENT)
    return views.heading("The access log") + log + views.heading("The metrics") + views.table(series)


UNLISTED = Choice(
    id="unlisted_model_cost",
    prompt="The catalog lists `large-1`, but not `large-1-preview`. You call one, and then the other. What "
    "does the log say about the second call?",
    options=[
        Option(
            "refused",
            "It was refused, because it has no price",
            "The catalog only measures. It is no allowlist, and the call went through.",
        ),
        Option(
            "nearest",
            "It was answered, and priced as large-1",
            "Only the exact name counts. The gateway does not look for a similar one.",
        ),
        Option(
            "zero",
            "It was answered, and its cost is 0",
            "Close, but 0 is a price. This line has none, and that is how you can tell it from a free call.",
        ),
        Option("absent", "It was answered, and has no cost at all"),
    ],
    observe=_cost_of_the_last,
    show=_show_prices,
    explanation="The gateway looks up the exact name in the model's reply, and then the name in the request. "
    "If it finds neither, the line has no cost and the dollar counter does not move. The provider still "
    "bills the call. So **a low total may only mean that nobody priced the model.** The warning is in "
    "`cost_catalog_lookups_total`: alert when its `Missing` series grows.",
)


def _with_a_cost(calls: dict[str, Traffic]) -> list[str] | Other:
    for kind, traffic in calls.items():
        if [line.get("http.status") for line in traffic.log] != [200]:
            return Other(f"{_KINDS.get(kind, kind)} was not one answered call.")
    return [kind for kind, traffic in calls.items() if float(traffic.log[0].get(COST, 0)) > 0]


def _show_streams(calls: dict[str, Traffic]) -> views.View:
    rows = [
        {
            "call": _KINDS.get(kind, kind),
            "tokens that the model wrote": tokens_billed(traffic, "output_tokens"),
            OUTPUT: line.get(OUTPUT, _ABSENT),
            COST: line.get(COST, _ABSENT),
        }
        for kind, traffic in calls.items()
        for line in traffic.log
    ]
    return views.table(rows, mark=lambda row: row[OUTPUT] == _ABSENT)


def tokens_billed(traffic: Traffic, kind: str = "total_tokens") -> int:
    return sum(call["usage"][kind] for call in traffic.model_calls if call["usage"])


STREAMS = Several(
    id="streams_with_a_cost",
    prompt="The same prompt goes to `large-1` in three ways. Which calls have a cost above zero in the log?",
    options=[
        Option("plain", _KINDS["plain"], "Its reply has `usage`, and the model has a price."),
        Option(
            "stream",
            _KINDS["stream"],
            "It had no `stream_options`, so the gateway added `include_usage: true` on the way.",
        ),
        Option(
            "quiet",
            _KINDS["quiet"],
            "The gateway kept the caller's choice. So the model sent no `usage`, and nothing was counted.",
        ),
    ],
    observe=_with_a_cost,
    show=_show_streams,
    explanation="The gateway prices the `usage` that the model reports. It asks for that in a stream, but "
    "only if the caller sent no `stream_options`. The third call did the same work, and **its line says "
    "that it cost 0.** Only the missing token counts show that this is false. A token bucket reads the same "
    "`usage`, so it misses that call too.",
)

QUESTIONS = [UNLISTED, STREAMS]
