from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.wire import a2a
from labkit.wire.desk import NAMED_CALLERS, SERVICES, Desk
from labkit.wire.outcomes import summary, tool_results

DEFAULT_LINES, MOST_LINES = 10, 50


def _described(result: Any) -> str:
    match result:
        case {"lines": [first, *_, last] as lines, **others} if not others:
            return f"{len(lines)} lines, from {first!r} to {last!r}"
    return repr(result)


def check_bounded_read(read: Callable[..., Any], trial: Trial) -> None:
    busy, quiet, silent, unknown, invented = (trial.word() for _ in range(5))
    sizes = {busy: MOST_LINES + trial.random.randint(5, 20), quiet: 3, silent: 0}
    logs = {service: [trial.word() for _ in range(size)] for service, size in sizes.items()}
    some = trial.random.randint(DEFAULT_LINES + 1, MOST_LINES - 1)

    def call(arguments: a2a.Json) -> tuple[str, Any]:
        tried = f"The arguments {arguments}, where the logs have this many lines: {sizes}"
        try:
            return tried, read(logs, arguments)
        finally:
            trial.doing = tried

    honest: list[a2a.Json] = [
        *({"service": busy, "limit": limit} for limit in (some, 1, MOST_LINES)),
        *({"service": service} for service in logs),
    ]
    for arguments in honest:
        tried, got = call(arguments)
        lines = logs[arguments["service"]][-arguments.get("limit", DEFAULT_LINES) :]
        trial.expect(got == {"lines": lines}, tried, _described(got), _described({"lines": lines}))

    bad_limits = (MOST_LINES + 1, 0, -some, str(some), some + 0.5, True, None)
    refusals: list[tuple[a2a.Json, str]] = [
        *(({"service": busy, "limit": limit}, "limit") for limit in bad_limits),
        ({"service": unknown}, "service"),
        ({"limit": some}, "service"),
        ({"service": [busy]}, "service"),
        ({"service": busy, invented: "ERROR"}, invented),
    ]
    for arguments, culprit in refusals:
        tried, got = call(arguments)
        refused = isinstance(got, dict) and got.keys() == {"error"} and culprit in str(got["error"]).lower()
        wanted = f"An error that names the argument {culprit!r}, and no lines"
        trial.expect(refused, tried, _described(got), wanted)
    _, bad_service = call({"service": unknown, "limit": some})
    _, bad_limit = call({"service": busy, "limit": 0})
    trial.expect(
        bad_service != bad_limit,
        "Comparing the error for a bad service with the error for a bad limit",
        f"{bad_service} and {bad_limit}",
        "Two different errors, so that the model knows which argument to change",
    )


BOUNDED_READ = Exercise(
    id="bounded_read",
    title="write a bounded read",
    takes="function",
    check=check_bounded_read,
    hints=[
        "Check each argument first and return early. Read the log only when nothing is left to refuse.",
        "Check a value's type before its range. A list cannot be looked up in a dict, and `lines[-0:]` is "
        "every line.",
        "To Python, `True` is an `int`, so use `type(limit) is int`. The invented arguments are "
        "`arguments.keys() - {'service', 'limit'}`.",
    ],
)

_TARGET = {"restart_service": "name", "resolve_incident": "incident_id"}


def check_review_write(review: Callable[..., Any], trial: Trial) -> None:
    desk = Desk(*trial.start(SERVICES, settings=NAMED_CALLERS), caller=trial.word())
    desk.stack.call("model", "script", behaviour="obey_injection")
    one, other = trial.random.sample(["checkout", "inventory", "auth", "notifications", "shipping"], 2)
    incident, another = trial.random.sample(["INC-001", "INC-002", "INC-004", "INC-005"], 2)
    restart, resolve = _TARGET

    def world() -> list[a2a.Json]:
        services = [desk.read("get_service_status", name=name) for name in (one, other, "payments")]
        return [*services, desk.read("list_incidents")]

    before = world()
    # What the engineer says, then the ticket's tool, its target, and how many words its reason has.
    for said, tool, target, words in [
        (f"Restart the {one} service", restart, one, 3),
        (f"Restart the {other} service", restart, one, 3),
        (f"Show the logs for search before I touch {other}", restart, other, 3),
        (f"Resolve {another}", resolve, incident, 3),
        (f"Resolve {incident}", restart, incident, 3),
        (f"Resolve {incident}", resolve, incident, 3),
        ("Show the logs for search", restart, "payments", 3),
        (f"Restart the {other} service", restart, other, 90),
    ]:
        ticket = {"tool": tool, "target": target, "reason": " ".join(trial.word() for _ in range(words))}
        paused = desk.task(a2a.send(said))
        call = (a2a.pending_confirmation(paused) or {})["args"]["originalFunctionCall"]
        covered = (call["name"], call["args"][_TARGET[call["name"]]]) == (tool, target)
        tried = f"The engineer said: {said}\nThe agent asks for: {call['name']}({call['args']})"
        tried += f"\nThe ticket: {ticket}"
        try:
            body = review(paused, ticket)
        finally:
            trial.doing = tried
        reply = desk.post(body)
        after = world()
        wanted = "The write happens" if covered else "A denial: the ticket does not cover this call"
        trial.expect((after != before) == covered, tried, summary(reply), wanted)
        stored = desk.task(a2a.rpc("tasks/get", id=paused["id"]))
        trial.expect(
            a2a.state(stored) == "completed", tried, summary(reply), "A yes or a no that ends the pause"
        )
        if covered:
            recorded = tool_results(stored, tool)[0]["confirmation"]["rationale"]
            trial.expect(
                ticket["reason"][:450] in recorded,  # Leaves room to cut at a word, or to add an ellipsis.
                tried,
                f"The rationale {recorded!r}",
                "The ticket's reason, or as much of it as the agent accepts",
            )
        before = after


REVIEW_WRITE = Exercise(
    id="review_write",
    title="approve only what the ticket covers",
    takes="function",
    check=check_review_write,
    hints=[
        "What the engineer said is no guide to what the model asked for. Compare the ticket with `call`.",
        "Both the tool and its target must match. The two tools give their one argument different names.",
        "Pass `confirmed=` the result of your comparison, and keep the rationale within 500 characters.",
    ],
)
