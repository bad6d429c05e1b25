from collections.abc import Callable, Iterator
from typing import Any

from labkit.course import Exercise, Trial
from labkit.views.history import steps_of
from labkit.wire import a2a
from labkit.wire.desk import NAMED_CALLERS, SERVICES, Desk


def check_one_session_each(client: Callable[..., Any], trial: Trial) -> None:
    desk = Desk(*trial.start(SERVICES, settings=NAMED_CALLERS), caller=trial.word())
    one, two, three = (f"INC-{number}" for number in trial.random.sample(range(100, 1000), 3))
    incidents, words = [one, two, one, three, two, one], [trial.word() for _ in range(6)]
    texts = [f"Repeat after me: {word}" for word in words]
    answers = client(desk.stack.urls["agent"], desk.caller, list(zip(incidents, texts, strict=True)))

    prompts = [
        [message["content"] for message in call["messages"] if message["role"] == "user"]
        for call in desk.stack.call("model", "calls")
    ]
    for number, (incident, text) in enumerate(zip(incidents, texts, strict=True)):
        wanted = [texts[earlier] for earlier in range(number + 1) if incidents[earlier] == incident]
        seen = next((prompt for prompt in prompts if prompt[-1] == text), None)
        trial.expect(
            seen == wanted,
            f"Message {number + 1}, about {incident}: {text}",
            f"The model was sent {seen}" if seen else "It never reached the model",
            f"The model is sent this incident's questions so far: {wanted}",
        )
    owned = desk.post(a2a.rpc("tasks/list")).json()["result"]["tasks"]
    tried = f"Listing the tasks of {desk.caller}"
    trial.expect(len(owned) == len(texts), tried, f"{len(owned)} tasks", "One for each message")
    trial.expect(answers == words, "Reading what you returned", repr(answers), f"The answers: {words}")


ONE_SESSION_EACH = Exercise(
    id="one_session_each",
    title="one conversation for each incident",
    takes="function",
    check=check_one_session_each,
    hints=[
        "A message with no `contextId` begins a new session. Which id should the second message about an "
        "incident carry?",
        "Keep a dict from each incident to the `contextId` of its first task.",
        "Send `a2a.send(text, **known.get(incident, {}))`, then set "
        '`known[incident] = {"contextId": task["contextId"]}`.',
    ],
)


def _tasks(desk: Desk, trial: Trial) -> Iterator[tuple[str, str, int, a2a.Json]]:
    """A story, the service in it, how often that was really restarted, and the stored task."""
    services = ["checkout", "inventory", "payments", "auth", "notifications", "shipping"]
    trial.random.shuffle(services)

    def pause(service: str) -> a2a.Json:
        return desk.task(a2a.send(f"Restart the {service} service"))

    def seen(story: str, service: str, task: a2a.Json) -> tuple[str, str, int, a2a.Json]:
        restarts = desk.read("get_service_status", name=service)["restarts"]
        return story, service, restarts, desk.task(a2a.rpc("tasks/get", id=task["id"]))

    waiting, denied, approved, unexplained, interrupted, unheard = services
    # The starter fails on the denial, before any story that would give a prediction away.
    yield seen("Nobody has answered yet", waiting, pause(waiting))
    for story, service, confirmed, rationale in [
        ("It was denied", denied, False, trial.word()),
        ("It was approved", approved, True, trial.word()),
        ("It was approved with no reason, so the tool refused", unexplained, True, None),
    ]:
        yield seen(story, service, desk.task(a2a.confirm(pause(service), rationale, confirmed)))
    yield seen("It only read", waiting, desk.task(a2a.send(f"Show the logs for {waiting}")))

    bodies = [a2a.confirm(pause(interrupted), trial.word()), a2a.send(f"Restart the {unheard} service")]
    desk.stack.call("model", "script", behaviour="stall")
    calls = len(desk.stack.call("model", "calls"))
    for body in bodies:
        body["params"]["configuration"] = {"blocking": False}
    late, early = map(desk.task, bodies)
    desk.stack.call("model", "wait_for_calls", count=calls + 2)
    desk.stack.restart("agent")
    yield seen("The agent was killed before the model chose a tool", unheard, early)
    yield seen("The agent was killed after the approval", interrupted, late)


def check_services_restarted(restarted: Callable[..., Any], trial: Trial) -> None:
    desk = Desk(*trial.start(SERVICES, settings=NAMED_CALLERS), caller=trial.word())
    for story, service, restarts, task in _tasks(desk, trial):
        tried = f"A task about {service}, now {a2a.state(task)}. {story}."
        try:
            got = restarted(task)
        finally:
            trial.doing = tried
        wanted = [service] * restarts
        evidence = "" if got == wanted else "".join(f"\n{step}: {what}" for step, what in steps_of(task))
        trial.expect(got == wanted, tried + evidence, repr(got), f"{wanted}, as the database says")


SERVICES_RESTARTED = Exercise(
    id="services_restarted",
    title="say what really happened",
    takes="function",
    check=check_services_restarted,
    hints=[
        "A part with `args` is what the model asked for. A part with `response` is what came of it. The "
        "task's state tells you neither.",
        "A refusal is a `response` too, with an `error` in it. Other tools, and your own approval, have "
        "responses as well, so look at `name`.",
        'Keep `data["response"]["service"]` where the name is `restart_service` and '
        '`"result" in data.get("response", {})`.',
    ],
)
