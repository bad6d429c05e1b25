"""What a running gateway does with a bad config."""

from labkit import views
from labkit.course import Number

TYPO = Number(
    id="config_with_a_typo",
    prompt="The bucket of 2 is full when you load the edit. You then send 5 requests. How many get through?",
    unit="requests",
    at_most=5,
    notes={
        5: "Many programs skip a key that they do not know, which here would silently remove the limit. "
        "This gateway refuses the whole file.",
        0: "A bad edit does not stop a running gateway. It carries on with the config that it had.",
    },
    too_low="The old config is still in force, and its bucket was full.",
    too_high="No part of the edit was loaded, so the limit is still 2.",
    observe=lambda complaint, replies: sum(reply.is_success for reply in replies),
    show=lambda complaint, replies: (
        views.code(str(complaint or "The config was loaded.")) + views.status_runs(replies)
    ),
    explanation="A config is loaded whole or not at all, so a misspelt key can neither drop a policy nor "
    "take the gateway down. The catch is that everything looks well while your change is **not in force**, "
    "and the next restart will fail on that file. After an edit, look for the error, or watch the metric "
    "`agentgateway_config_synchronized`. The real gateway behaves the same, and words its error differently.",
)
