"""What crosses the three listeners, and what never does."""

from collections import Counter

from labkit import views
from labkit.course import Number, Option, Other, Several
from labkit.observe.traffic import Traffic
from labkit.wire import a2a
from labkit.wire.replies import restarted_services


def _show_lines(traffic: Traffic) -> views.View:
    lines = Counter(line["listener"] for line in traffic.log)
    return views.sequence(traffic.hops) + views.table(
        {"listener": listener, "lines in the log": count} for listener, count in sorted(lines.items())
    )


LINES = Number(
    id="lines_for_one_question",
    prompt="You send that one question again. How many lines does the access log gain?",
    unit="lines",
    notes={
        1: "Your message is one line. But the agent is a client of the gateway too, on the other two "
        "listeners.",
        3: "The log counts requests, not listeners, and the agent used two of the listeners twice.",
        4: "It is easy to miss one. Your message, the tool list, two model calls and a tool call are each a "
        "request.",
    },
    too_low="Every request counts: yours, and each one that the agent makes to its tools and its model.",
    too_high="A request and its reply share one line, which is written when the reply ends.",
    observe=lambda traffic: len(traffic.log),
    show=_show_lines,
    explanation="The gateway stands on **both sides** of the agent. Your message came in through one "
    "listener, and the agent's own four requests went out through the other two. Each dot in the diagram is "
    "a place where you can count, limit or refuse a request without changing the agent's code.",
)


def _logged_steps(task: a2a.Json, traffic: Traffic) -> list[str] | Other:
    if not restarted_services(task):
        return Other(f"No service restarted. The agent says: {a2a.answer(task) or a2a.status_text(task)}")
    # The two messages look alike in the log, except for the state in which each left the task.
    states = {line.get("a2a.task.state") for line in traffic.log}
    logged = {
        "message": "input-required" in states,
        "decision": any(line.get("protocol") == "llm" for line in traffic.log),
        "restart": any(line.get("gen_ai.tool.name") == "restart_service" for line in traffic.log),
        "approval": a2a.state(task) in states,
    }
    return [step for step, found in logged.items() if found]


RESTART = Several(
    id="steps_of_a_restart",
    prompt="You ask for a restart and approve it, and the service restarts. Which steps get a line of their "
    "own in the access log?",
    options=[
        Option("message", "Your message that asks for the restart", "Your message crossed the A2A listener."),
        Option(
            "decision", "The model call that chooses the tool", "Every model call crosses the model listener."
        ),
        Option(
            "approval",
            "Your approval",
            "An approval is a second message, so it is logged. The line looks like that of any other "
            "message.",
        ),
        Option(
            "restart",
            "The call to the tool restart_service",
            "Not every tool is on the MCP server. `restart_service` is a function inside the agent, so "
            "calling it sends no request through the gateway.",
        ),
    ],
    observe=_logged_steps,
    show=lambda task, traffic: (
        views.sequence(traffic.hops) + views.facts({"The agent says": a2a.answer(task)})
    ),
    explanation="The service restarted, yet no arrow is a `tools/call`. The one step that changed something "
    "is the one that the gateway never saw.\n\n| The gateway looks after | The agent keeps |\n|---|---|\n| "
    "Who may connect, and how often | Tasks and conversations |\n| Which MCP tools and models can be "
    "reached | Its own tools, which make the changes |\n| One log of all the requests | Asking for "
    "approval, and recording who gave it |\n\nA rule belongs in the gateway if one request is enough to "
    "decide it. A rule that needs to know the task stays in the agent.",
)

QUESTIONS = [LINES, RESTART]
