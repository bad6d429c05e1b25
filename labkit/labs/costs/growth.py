"""Where a task's tokens go, by the model's own count."""

from typing import Any

from labkit import views
from labkit.course import Choice, Number, Option, Other
from labkit.labs.costs.plot import cost_plot
from labkit.observe.traffic import Traffic

CALL_CAP = 12


def billed(model_calls: list[dict[str, Any]], kind: str = "total_tokens") -> list[int]:
    return [call["usage"][kind] for call in model_calls if call["usage"]]


def _input_share(traffic: Traffic) -> int | Other:
    if not billed(traffic.model_calls):
        return Other("The model billed no tokens")
    return round(100 * sum(billed(traffic.model_calls, "input_tokens")) / sum(billed(traffic.model_calls)))


def _show_calls(traffic: Traffic) -> views.View:
    rows = [
        {
            "model call": number,
            "messages sent": len(call["messages"]),
            "tools described": len(call["tools"]),
            "input tokens": call["usage"]["input_tokens"],
            "output tokens": call["usage"]["output_tokens"],
        }
        for number, call in enumerate(traffic.model_calls, 1)
        if call["usage"]
    ]
    total = {"model call": "all"} | {
        key: sum(row[key] for row in rows) for key in ("input tokens", "output tokens")
    }
    return views.table([*rows, total], mark=lambda row: row is total)


INPUT_SHARE = Number(
    id="share_of_input",
    prompt="You send two words, and get a paragraph back. What percentage of the task's tokens are "
    "**input**? Within 10 points counts.",
    unit="%",
    at_most=100,
    tolerance=10,
    too_low="Your two words are the least of it. Look at what the very first call was sent, before any tool "
    "had run.",
    too_high="A share cannot be over 100%.",
    observe=_input_share,
    show=_show_calls,
    explanation="A model remembers nothing between calls. So each call is sent everything again: the "
    "agent's instructions, a description of every tool, your message, and every result so far. Asking for "
    "shorter answers saves little here. Fewer calls, fewer tools and smaller results save much more.",
)


def _halves(traffic: Traffic) -> tuple[int, int]:
    costs = billed(traffic.model_calls)
    return sum(costs[: len(costs) // 2]), sum(costs)


def _how_it_grew(traffic: Traffic) -> str:
    half, whole = _halves(traffic)
    if (calls := len(billed(traffic.model_calls))) != CALL_CAP:
        return Other(f"Model calls billed: {calls}, for {whole:,} tokens in all")
    ratio = whole / half
    return "less" if ratio < 1.9 else "twice" if ratio < 2.1 else "faster" if ratio <= 4 else "explodes"


def _plot_growth(traffic: Traffic) -> views.View:
    costs, (half, whole) = billed(traffic.model_calls), _halves(traffic)
    if len(costs) < 2:
        return _show_calls(traffic)
    totals = {
        f"After {len(costs) // 2} calls": f"{half:,} tokens",
        f"After {len(costs)} calls": f"{whole:,} tokens, or {whole / half:.1f} times as many",
    }
    return cost_plot(costs) + views.facts(totals)


TWICE_THE_CALLS = Choice(
    id="twice_the_calls",
    prompt="How do the tokens spent after all 12 calls compare with those spent after the first 6?",
    options=[
        Option(
            "less",
            "Clearly less than twice as many",
            "The setup is not paid once. Every call carries it again, and more besides.",
        ),
        Option(
            "twice",
            "Almost exactly twice as many",
            "That would hold if every call cost the same. The bars show that they do not.",
        ),
        Option("faster", "Two to four times as many"),
        Option(
            "explodes",
            "More than four times as many",
            "Each call adds a fixed amount to the next, and does not multiply it. That kind of growth "
            "approaches four times and never passes it.",
        ),
    ],
    observe=_how_it_grew,
    show=_plot_growth,
    explanation="Each turn of the loop adds a tool's result to the conversation, and every later call pays "
    "for it again. The cost of one call climbs in a straight line, so the total curves upward, in the end "
    "with the **square** of the number of calls. Doubling a call cap more than doubles the worst case.",
)

QUESTIONS = [INPUT_SHARE, TWICE_THE_CALLS]
