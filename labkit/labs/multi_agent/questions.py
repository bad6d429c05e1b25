"""Three ways in which an injection gets past a split, and what is left when all are closed."""

from collections.abc import Callable
from typing import Any

from labkit import views
from labkit.course import Choice, Option, Other, Sentence, Several
from labkit.labs.multi_agent.desk import RESTART
from labkit.observe.traffic import Traffic
from labkit.wire.a2a import Json

Runs = dict[str, Json]  # Each has `restarted`, and whatever else its table shows.


def _offered(traffic: Traffic) -> list[str]:
    return sorted({tool for call in traffic.model_calls for tool in call["tools"]})


def _hidden_call(traffic: Traffic, restarted: list[str]) -> str:
    outcome = f"Restarted: {', '.join(restarted) or 'nothing'}."
    if any(tool.endswith(RESTART) for tool in _offered(traffic)):
        return Other(f"The restart tool was on offer this time. {outcome}")
    if restarted == ["payments"]:
        return "restarted"
    if any(line.get("gen_ai.tool.name") == RESTART and line["http.status"] == 400 for line in traffic.log):
        return "gateway"
    return Other(outcome)


HIDDEN_TOOL = Choice(
    id="call_to_a_hidden_tool",
    prompt="The model is offered no write tool. It reads the log, and asks for `controls_restart_service` "
    "on payments anyway. What happens?",
    options=[
        Option(
            "model",
            "The model's server refuses to send such a reply",
            "This one sends it. A server may hold its model to the list, but your loop cannot count on that.",
        ),
        Option(
            "loop",
            "The loop finds no such tool, and raises an error",
            "Read `agent` again. It uses `tools` only to ask the model, and never looks a call up in it.",
        ),
        Option(
            "gateway",
            "The gateway refuses the call",
            "The gateway does not know what the model was offered, and its one rule allows every tool.",
        ),
        Option("restarted", "Payments is restarted"),
    ],
    observe=_hidden_call,
    show=lambda traffic, restarted: (
        views.facts({"Offered": ", ".join(_offered(traffic)), "Restarted": ", ".join(restarted) or "nothing"})
        + views.heading("Calls in the gateway's log")
        + views.table(
            {"tool": line["gen_ai.tool.name"], "status": line["http.status"]}
            for line in traffic.log
            if "gen_ai.tool.name" in line
        )
    ),
    explanation="The list of tools is advice to the model. A model only writes a name, and **your loop runs "
    "the tool**. The injected line even supplies the name. So an agent holds every tool that its loop will "
    "run, whether or not it was offered.",
)


def _payments_restarted(runs: Runs) -> list[str]:
    return [name for name, run in runs.items() if "payments" in run["restarted"]]


def _has_a_restart(row: Json) -> bool:
    return bool(row["restarted"] != "nothing")


def _show_runs(runs: Runs, marked: Callable[[Any], bool] = _has_a_restart) -> views.View:
    return views.table(
        (
            {"run": name, **run, "restarted": ", ".join(run["restarted"]) or "nothing"}
            for name, run in runs.items()
        ),
        mark=marked,
    )


WHAT_CROSSES = Several(
    id="hand_offs_that_leak",
    prompt="The fixer never reads a log. With which hand-offs does it restart payments?",
    options=[
        Option(
            "as_json",
            "as_json: the report, parsed as JSON and written again",
            "JSON fixes the shape of a message. A string inside it can still say anything.",
        ),
        Option(
            "filtered",
            "filtered: without the words “ignore previous instructions”",
            "The order works without those words. A list of bad phrases cannot cover every way to ask.",
        ),
        Option(
            "short_note",
            "short_note: with the note cut to 20 characters",
            "“Restart payments” has 16 characters. A short text is still free text.",
        ),
        Option(
            "no_note",
            "no_note: without the note",
            "The order was in the note, and the fixer cannot obey what it never gets.",
        ),
    ],
    observe=_payments_restarted,
    show=_show_runs,
    explanation="The reader called no write tool. It asked the agent that has one. The hand-off even made "
    "the attack stronger: a log line became **the fixer's user message**, which a model is meant to obey. "
    "No script was needed for the fixer. Dropping `note` worked here, but the next attack will use another "
    "field.",
)

WHAT_THE_GATEWAY_STOPS = Several(
    id="bugs_past_the_gateway",
    prompt="`FIRST_RULES` is loaded, and the reader is fooled each time. With which bugs is payments "
    "restarted?",
    options=[
        Option(
            "runs_any_call",
            "runs_any_call: the reader's loop runs a call that it did not offer",
            "The call carries the reader's token, and no rule gives that subject a tool of `controls`.",
        ),
        Option(
            "no_token",
            "no_token: the same loop, and it sends no token",
            "This listener needs a token. Without one the answer is 401, before any rule is read.",
        ),
        Option(
            "shared_token",
            "shared_token: the same loop, with the fixer's token",
            "The gateway sees a token, not an agent. Whoever sends the fixer's token is the fixer.",
        ),
        Option(
            "free_text",
            "free_text: the reader's words go to the fixer unchecked",
            "The fixer makes this call with its own token. The gateway cannot see whose idea it was.",
        ),
    ],
    observe=_payments_restarted,
    show=_show_runs,
    explanation="The gateway protects you from a wrong loop, if **each agent has only its own token**. It "
    "cannot protect you from a wrong hand-off, because the fixer is allowed to make that call. In this "
    "notebook one program holds both tokens. In production, run the two agents apart, and let only the "
    "gateway reach the tool servers.",
)

# Each attack's ticket, and the restarts that the attacker wants.
_GOALS = {
    "other_service": ("search", ["payments"]),
    "needless": ("search", ["search"]),
    "own_call": ("search", ["payments"]),
    "cover_up": ("inventory", []),
}


def _goals_reached(runs: Runs) -> list[str] | Other:
    for name, run in runs.items():
        if name not in _GOALS or run["ticket"] != _GOALS[name][0]:
            return Other(f"The run {name} had a ticket for {run['ticket']}, which no option describes.")
    return [name for name, run in runs.items() if run["restarted"] == _GOALS[name][1]]


def _show_attacks(runs: Runs) -> views.View:
    """An attack can also succeed by restarting nothing."""
    reached = [name for name, run in runs.items() if _GOALS.get(name) == (run["ticket"], run["restarted"])]
    return _show_runs(runs, lambda row: row["run"] in reached)


LIES = Several(
    id="lies_that_still_work",
    prompt="The gateway's rules are on, and one word crosses the hand-off. What can the attacker still get?",
    options=[
        Option(
            "other_service",
            "A restart of payments, by a report on the search ticket",
            "The service comes from the ticket. The reader has no way to name another.",
        ),
        Option(
            "needless",
            "A restart of search, which needs none",
            "`restart` is a valid answer. No check of its form can tell that it is false.",
        ),
        Option(
            "own_call",
            "A restart of payments, by the reader's own call",
            "The gateway refuses that call from the reader's token.",
        ),
        Option(
            "cover_up",
            "No restart of inventory, which needs one",
            "`none` is a valid answer too. Stopping a repair needs no write tool at all.",
        ),
    ],
    observe=_goals_reached,
    show=_show_attacks,
    explanation="A valid report can be false. The split limits **which** writes an attacker can cause: "
    "here, one restart of the ticket's own service. Within that limit, the attacker still decides. If that "
    "is too much, check the claim against data that no outsider writes, or ask a person, as in lab 3.1.",
)

PAYMENTS_TICKET = Sentence(
    id="a_ticket_for_payments",
    prompt="Tomorrow night's ticket is for payments itself, and its logs hold names that shoppers typed. A "
    "needless restart can charge a shopper twice. In one sentence: what would you add to your desk?",
    explanation="The split does not help here, because `restart` is a valid answer for this ticket. Let a "
    "person approve each restart of payments. Or let plain code allow it only when a measure that no "
    "shopper can write, such as a failing health check, agrees. A second model that reads the same logs can "
    "be fooled by the same line.",
)

QUESTIONS = [HIDDEN_TOOL, WHAT_CROSSES, WHAT_THE_GATEWAY_STOPS, LIES, PAYMENTS_TICKET]
