"""One specialist, in-process and behind a hop. Times are shown, but only counts decide a prediction."""

from collections.abc import Callable
from statistics import median

from labkit import views
from labkit.course import Choice, Option, Other, Sentence, Several
from labkit.views.history import history
from labkit.wire import a2a
from labkit.wire.replies import tool_results

_COUNTS = ("model calls", "model tokens", "tool calls", "tasks stored")
_TIMES: dict[str, Callable[[list[float]], float]] = {"shortest": min, "median": median, "longest": max}


def _show_measurements(inside: a2a.Json, across: a2a.Json) -> views.View:
    # The columns have the names of the cell's variables: counts cannot show where the specialist ran.
    def row(label: str, left: object, right: object) -> dict[str, object]:
        return {"for one question": label, "in_process": left, "behind_a_hop": right}

    counts = [row(name, f"{inside[name]:g}", f"{across[name]:g}") for name in _COUNTS]
    times = [
        row(f"{label} time", *(f"{1000 * pick(each['seconds']):.0f} ms" for each in (inside, across)))
        for label, pick in _TIMES.items()
    ]
    return views.table(
        counts + times, mark=lambda one: one in counts and one["in_process"] != one["behind_a_hop"]
    )


PRICE_OF_A_HOP = Several(
    id="price_of_a_hop",
    prompt="The specialist moves behind a hop. Which of these go up, for one question?",
    options=[
        Option(
            "model calls",
            "Calls to the model",
            "The agent and the specialist each call the model twice, in either place. A2A itself needs "
            "no model.",
        ),
        Option(
            "model tokens",
            "Tokens that the model reads and writes",
            "The prompts are the same. The card and the JSON-RPC envelopes are read by code, and never "
            "reach a model.",
        ),
        Option(
            "tool calls",
            "Calls to the tool server's tools",
            "The specialist searches the logs once in either place.",
        ),
        Option(
            "tasks stored",
            "Tasks that are stored",
            "To the specialist, the agent is one more caller, so each question is a task in the "
            "specialist's own database.",
        ),
    ],
    observe=lambda inside, across: [name for name in _COUNTS if across[name] > inside[name]],
    show=_show_measurements,
    explanation="Delegating costs model calls in either place. The hop adds **a request and a second "
    "task**, with its own state, storage and limits.\n\nThe times are from your machine just now, so run "
    "the cell again and see how much they move: a gap smaller than the spread tells you nothing. And here "
    "both programs share a machine, and the model answers at once. A real network adds its round trip, and "
    "a real model takes so long that you may not see the hop at all.",
)


def _without_a_specialist(task: a2a.Json) -> str:
    state, results = a2a.state(task), tool_results(task, "ask_specialist")
    if not results:
        return Other(f"It is {state}, and holds no result from the specialist")
    if any("answer" in result for result in results):
        # A task does not say where the specialist ran, so it cannot show a fallback.
        return Other(f"It is {state}, and the specialist gave an analysis")
    return state if state in ("completed", "failed") else Other(f"It is {state}, with no analysis")


SPECIALIST_DOWN = Choice(
    id="specialist_is_down",
    prompt="The specialist's process has been killed, and you ask the same question. What becomes of "
    "**your** task?",
    options=[
        Option(
            "failed",
            "It fails, because a step inside it failed",
            "States do not travel along a hop. The agent turned the broken call into a tool result, and "
            "went on working.",
        ),
        Option("completed", "It completes, with no analysis in the answer"),
        Option(
            "falls_back",
            "It completes, with an analysis made in-process",
            "Nobody wrote that fallback. If the specialist belonged to another team, the agent would not "
            "even have its code.",
        ),
        Option(
            "working",
            "It stays working until the specialist is back",
            "A2A has no queue between agents. A hop is an HTTP request, and this one found nobody listening.",
        ),
    ],
    observe=_without_a_specialist,
    show=lambda task: history(task) + views.facts({"Task state": a2a.state(task)}),
    explanation="This is the larger price of a hop: **one side can be down while the other is up**, which "
    "cannot happen to a function call. A dashboard that counts completed tasks would show a perfect day. "
    "The agent must also carry across, by hand, what one process shares for free: the caller's name, the "
    "cost and a cancellation. See `RemoteSpecialist` in `stack/agent/specialist.py`.",
)

WHEN_TO_HOP = Sentence(
    id="specialist_placement",
    prompt="Your own team writes the specialist, and releases it with the agent. In one sentence: where "
    "would you run it, and what would change your mind?",
    explanation="In-process, since the hop gave the same answer with a second task store and a new way to "
    "fail. Move it when another team owns it, when it needs its own releases, or when it holds a secret "
    "that the agent must not have.",
)

QUESTIONS = [PRICE_OF_A_HOP, SPECIALIST_DOWN, WHEN_TO_HOP]
