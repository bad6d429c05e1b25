"""What real scrapes say, and what one window does with a replayed failure."""

from collections import Counter
from typing import Any

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.labs.monitoring.alert import BUDGET, BURN_LIMIT
from labkit.wire.replies import state_in

Scrape = list[dict[str, Any]]
Ratios = list[float | None]
LIMIT = BUDGET * BURN_LIMIT


def _show_scrape(scrape: Scrape) -> views.View:
    return views.table([{key: value for key, value in row.items() if key != "minute"} for row in scrape])


def _error_series(scrape: Scrape) -> str:
    model = [row for row in scrape if row["listener"] == "llm"]
    if not model:
        return Other("The scrape has no series of the model listener at all")
    values = [row["value"] for row in model if row["status"] == "500"]
    if not values:
        return "absent"
    return Other(f"A series with the value {sum(values)}") if any(values) else "zero"


HEALTHY = Choice(
    id="errors_before_the_first",
    prompt="A new gateway carries three questions, and all go well. What does a scrape say about status 500 "
    "on the model listener?",
    options=[
        Option(
            "zero",
            "A series with the value 0",
            "The gateway does not know which statuses it will meet, so it prepares no series for them.",
        ),
        Option(
            "nan",
            "A series with the value NaN (not a number)",
            "You will meet NaN when pandas puts scrapes side by side. The gateway sends no such value.",
        ),
        Option("absent", "Nothing: there is no such series"),
    ],
    observe=_error_series,
    show=_show_scrape,
    explanation="A series is **absent until its first event**. So the first errors of an outage do not "
    "raise a number that you were watching. They arrive as a new row, and code that compares only the rows "
    "found in both scrapes misses them.",
)


def _added(before: Scrape, after: Scrape) -> Counter[tuple[str, str]]:
    added: Counter[tuple[str, str]] = Counter()
    for sign, scrape in ((-1, before), (1, after)):
        for row in scrape:
            added[row["listener"], row["status"]] += sign * row["value"]
    return +added


def _front_door_errors(_: list[httpx.Response], before: Scrape, after: Scrape) -> int | Other:
    added = {status: n for (listener, status), n in _added(before, after).items() if listener == "a2a"}
    if not added:
        return Other("The A2A listener counted no new request")
    return sum(n for status, n in added.items() if status.startswith("5"))


def _show_failed_tasks(replies: list[httpx.Response], before: Scrape, after: Scrape) -> views.View:
    outcomes = Counter(state_in(reply) or f"no task (HTTP {reply.status_code})" for reply in replies)
    rows = [
        {"listener": listener, "status": status, "added": n}
        for (listener, status), n in sorted(_added(before, after).items())
    ]
    tasks = views.facts({"Tasks": ", ".join(f"{n} {outcome}" for outcome, n in outcomes.items())})
    return tasks + views.table(rows, mark=lambda row: row["status"].startswith("5"))


FAILED_TASKS = Number(
    id="errors_at_the_front_door",
    prompt="Of five questions, three are answered. For the other two the model answers 500, and their tasks "
    "fail. How many requests with a status of 500 or more does the **A2A listener** count?",
    unit="requests",
    at_most=5,
    too_high="The task failed, but the HTTP request did not: the agent delivered its bad news with a 200.",
    observe=_front_door_errors,
    show=_show_failed_tasks,
    explanation="**A failed task is an HTTP 200.** An alert on the A2A listener's statuses would sleep "
    "through Friday's outage, while every task failed. The model listener did count the errors, so this lab "
    "watches that one. It is only a stand-in for what callers feel: a dead agent makes no model calls, and "
    "needs an alert of its own.",
)


def _answered(scrape: Scrape) -> int | None:
    values = [row["value"] for row in scrape if (row["listener"], row["status"]) == ("llm", "200")]
    return sum(values) if values else None


RESTART = Number(
    id="reading_after_a_restart",
    prompt="The model listener's series for status 200 reads 5. Then come 4 more calls, a restart of the "
    "gateway, and 2 more calls. All are answered. What does the next scrape read?",
    unit="calls",
    notes={
        11: "That is how many calls there were. But the count lived in the memory of the old process.",
        7: "The new process knows nothing of the old one, not even what was last scraped.",
        6: "That is how many calls came between the scrapes. The old process took 4 of them with it.",
        0: "The new process began at nothing, and then it counted.",
    },
    too_low="The new process counts every call that it carries.",
    too_high="The new process knows only the calls that it carried itself.",
    observe=lambda first, second: _answered(second) or Other("The series is absent"),
    show=lambda first, second: views.facts(
        {"First scrape": _answered(first) or "absent", "Next scrape": _answered(second) or "absent"}
    ),
    explanation="This is a **counter reset**. The difference is 2 - 5 = -3, and no minute has -3 calls. A "
    "counter never falls by itself, so a fall means that it began again from 0, and all of the new value is "
    "new. That gives 2. The 4 calls between the last scrape and the restart are never counted. A reset can "
    "also hide: after 5 or more new calls, this series would show no fall at all.",
)


def _peak(ratios: Ratios) -> float:
    return max(ratio or 0 for ratio in ratios)


BLIP = Several(
    id="windows_that_see_a_blip",
    prompt="Traffic is steady, and every model call fails for 3 minutes. Over which windows does the burn "
    "rate go above 14.4?",
    options=[
        Option("5m", "5 minutes", "Three bad minutes in five are 60%, a burn rate of 60."),
        Option("15m", "15 minutes", "Three bad minutes in fifteen are 20%, a burn rate of 20."),
        Option("60m", "60 minutes", "Three bad minutes in sixty are 5%, a burn rate of 5."),
    ],
    observe=lambda by_window: [f"{window}m" for window, ratios in by_window.items() if _peak(ratios) > LIMIT],
    show=lambda by_window: views.table(
        [
            {
                "window": f"{window} minutes",
                "highest error ratio": f"{_peak(ratios):.1%}",
                "highest burn rate": f"{_peak(ratios) / BUDGET:.1f}",
            }
            for window, ratios in by_window.items()
        ]
    ),
    explanation="A short window **cannot tell a blip from an outage**. It would wake someone for a fault "
    "that is over before they find their laptop. The 60-minute window stays under the limit, because a blip "
    "spends little of the budget.",
)


def _minutes_above(since_repair: Ratios) -> int:
    return sum((ratio or 0) > LIMIT for ratio in since_repair)


def _show_recovery(since_repair: Ratios) -> views.View:
    last = _minutes_above(since_repair)
    return views.table(
        [
            {"minutes after the repair": minute, "burn rate over the window": f"{(ratio or 0) / BUDGET:.1f}"}
            for minute, ratio in enumerate(since_repair, 1)
            if minute in (1, last, last + 1) or minute % 10 == 0
        ]
    )


RECOVERY = Number(
    id="minutes_until_quiet",
    prompt="Traffic is steady, and every model call fails for 20 minutes. Then the model is repaired. For "
    "how many more minutes does the burn rate over 60 minutes stay above 14.4? An answer within 5 "
    "minutes is right.",
    unit="minutes",
    tolerance=5,
    too_low="The bad minutes stay in the window. For 40 minutes after the repair, it still holds all 20.",
    too_high="The window need not be clean. With 8 bad minutes left in 60, it is already under 14.4%.",
    observe=_minutes_above,
    show=_show_recovery,
    explanation="A long window **is slow to forget**. The engineer has repaired the model, and the alert "
    "says for most of an hour that they have not. So use both windows: the long one says that it matters, "
    "and the short one says that it is still happening.",
)

QUESTIONS = [HEALTHY, FAILED_TASKS, RESTART, BLIP, RECOVERY]
