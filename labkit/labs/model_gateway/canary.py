"""A weighted split, call by call."""

from itertools import accumulate, pairwise

from labkit import views
from labkit.course import Choice, Option, Other

CANARY = "small-2"
CALLS = 200
# By chance, 200 draws at one in ten fall outside this range about once in 70,000 runs.
ABOUT_20 = range(5, 41)


def _canary_calls(models: list[str]) -> list[int]:
    return [number for number, model in enumerate(models, 1) if model == CANARY]


def _pattern(models: list[str]) -> str:
    calls = _canary_calls(models)
    if len(models) == CALLS and len(calls) in ABOUT_20:
        gaps = {later - earlier for earlier, later in pairwise(calls)}
        if len(gaps) > 1:
            return "scattered"
        if len(calls) == 20 and gaps <= {1, 10}:
            return "block" if gaps == {1} else "in_turn"
    # All or none does not show a sticky split, because a weight of zero gives the same.
    return Other(f"{CANARY} answered {len(calls)} of {len(models)} calls")


def _plot(models: list[str]) -> views.View:
    from matplotlib.figure import Figure

    calls, numbers = _canary_calls(models), range(1, len(models) + 1)
    so_far = accumulate(int(model == CANARY) for model in models)
    shares = [100 * count / number for number, count in zip(numbers, so_far, strict=True)]
    plot = Figure(figsize=(6.4, 3.2))
    plot.subplots_adjust(left=0.1, right=0.98, bottom=0.15, top=0.97)
    axes = plot.subplots()
    axes.plot(numbers, shares, label="the canary's share so far")
    axes.axhline(10, linestyle="--", color="dimgray", label="1 in 10")
    axes.plot(calls, [-2] * len(calls), "|", markersize=9, color="tab:orange", label="a call to the canary")
    axes.set(xlabel="call", ylabel="percent", ylim=(-4, max(35, 1.3 * max(shares[9:], default=100))))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    described = f"{CANARY} answered {len(calls)} of {len(models)} calls."
    return views.figure(plot, described) + views.facts(
        {
            f"Calls that {CANARY} answered": f"{len(calls)} of {len(models)}",
            "Which ones": ", ".join(map(str, calls)),
        }
    )


PATTERN = Choice(
    id="canary_pattern",
    prompt="The weights are 9 and 1. You send 200 identical calls over one connection. Which of them does "
    "`small-2` answer?",
    options=[
        Option(
            "in_turn",
            "Exactly 20: every tenth call",
            "Some load balancers do take turns. This gateway keeps no count, and draws afresh for each call.",
        ),
        Option(
            "sticky",
            "All or none: you are one caller",
            "That would be a *sticky* split. This one looks at neither the caller nor the connection.",
        ),
        Option("scattered", "About 20, at uneven intervals"),
        Option(
            "block",
            "Exactly 20, one after another",
            "A weight is not a quota to be used up. It is a chance, and the same for each call.",
        ),
    ],
    observe=_pattern,
    show=_plot,
    explanation="Each call is a fresh draw, with a chance of 1 in 9 + 1. Run this cell and the one above it "
    "again, and the picture changes. The share settles only slowly, so a handful of canary calls is too few "
    "to judge a model by.\n\nThe split is also **by call, not by conversation**. A task that makes five "
    "model calls meets the canary at least once with a chance of `1 - 0.9**5`, which is 41%.",
)
