"""How many calls one failure becomes."""

from labkit import views
from labkit.course import Number
from labkit.observe.traffic import Traffic
from labkit.wire import a2a


def _show_tries(traffic: Traffic, caller: str) -> views.View:
    """One row for each request to the gateway. Only its first try has no `x-retry-attempt` header."""
    rows: list[dict[str, object]] = []
    for number, call in enumerate(traffic.model_calls, 1):
        if not (rows and call["retry_attempt"]):
            rows.append({f"{caller}'s request": len(rows) + 1})
        column = (
            f"gateway's retry {call['retry_attempt']}" if call["retry_attempt"] else "gateway's first try"
        )
        rows[-1][column] = f"call {number}: {call['status']}"
    return views.table(rows) + views.facts(
        {
            "Calls that the model server received": len(traffic.model_calls),
            "Lines in the access log": len(traffic.log),
        }
    )


ONE_LAYER = Number(
    id="calls_for_two_attempts",
    prompt="The config says `attempts: 2`, and the model server is failing. A script sends one call. How "
    "many does the model server receive?",
    unit="calls",
    notes={
        1: "503 is among the `codes`, so the gateway did try again.",
        2: "The name misleads: `attempts` counts the retries, and the first try comes on top.",
    },
    too_low="The gateway makes a first try, and then its retries.",
    too_high="The script does not retry, and the gateway gives up when its `attempts` are used.",
    observe=lambda traffic: len(traffic.model_calls),
    show=lambda traffic: _show_tries(traffic, "script"),
    explanation="`attempts: 2` means one try and two retries. The script saw one failure, and the access "
    "log has one line, so a count of lines understates the load on the model server.",
)

TWO_LAYERS = Number(
    id="stacked_retries",
    prompt="The gateway's config and the outage are the same. You send the **agent** one message. How many "
    "calls does the model server receive?",
    unit="calls",
    notes={
        3: "Both layers retry. The gateway's last 503 is, to the agent, a first failure.",
        4: "The layers do multiply, but it is their tries that multiply, and each has one more try than "
        "retries.",
        5: "The retries do not add up. Each of the agent's tries is a new request, and gets the gateway's "
        "full set.",
        6: "Each of the agent's three tries is a new request, and gets all three of the gateway's.",
    },
    too_low="Each try by the agent is a new request to the gateway, which starts counting again.",
    too_high="There are two layers, of three tries each. The task ends at the first model call that fails "
    "for good.",
    observe=lambda task, traffic: len(traffic.model_calls),
    show=lambda task, traffic: (
        _show_tries(traffic, "agent") + views.text(f"The task {a2a.state(task)}. {a2a.status_text(task)}")
    ),
    explanation="Neither layer knows of the other, so **stacked retries multiply**: 3 times 3. A caller who "
    "also tried three times would make it 27, all aimed at a server that is already struggling. Look for "
    "layers that you did not write, too: OpenAI's Python client retries twice unless told otherwise. Retry "
    "in one layer, and pause between tries, which the gateway does if you give it a `backoff`.",
)

QUESTIONS = [ONE_LAYER, TWO_LAYERS]
