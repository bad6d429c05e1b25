"""One session for each incident, and a reading of what a task really did."""

from collections.abc import Callable, Iterator
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer, start_agent
from labkit.observe.database import connect
from labkit.views.history import steps_of
from labkit.wire import a2a
from labkit.wire.client import AgentClient
from stack.launcher import Stack


def check_one_session_each(client: Callable[..., Any], trial: Trial) -> None:
    stack, agent = start_agent(trial, caller := trial.word())
    one, two = (f"INC-{number}" for number in trial.random.sample(range(100, 1000), 2))
    incidents, words = [one, two, one, f"{one}0", two, one], [trial.word() for _ in range(6)]
    texts = [f"Repeat after me: {word}" for word in words]
    trial.probe("sends-each-text")
    answers = client(agent.url, caller, list(zip(incidents, texts, strict=True)))

    prompts = [
        [message["content"] for message in call["messages"] if message["role"] == "user"]
        for call in stack.call("model", "calls")
    ]
    sent = [prompt[-1] for prompt in prompts]
    tried, got = f"Sending {texts}", f"The model was asked {sent}"
    missing = [text for text in texts if text not in sent]
    trial.expect(
        not missing, tried, f"These never reached the model: {missing}" if missing else got, "Each text"
    )
    trial.probe("sends-once")
    trial.expect(len(sent) == len(texts), tried, got, "Each text once, and nothing else")
    trial.probe("sends-in-order")
    trial.expect(sent == texts, tried, got, "The texts in the order of `messages`")

    for number, (incident, seen) in enumerate(zip(incidents, prompts, strict=True)):
        wanted = [texts[earlier] for earlier in range(number + 1) if incidents[earlier] == incident]
        trial.probe("sees-its-own-incident" if set(seen) <= set(wanted) else "sees-no-other-incident")
        trial.expect(
            seen == wanted,
            f"Message {number + 1}, about {incident}: {texts[number]}",
            f"The model was sent {seen}",
            f"The model is sent this incident's questions so far: {wanted}",
        )
    trial.probe("sends-as-the-caller")
    owned = agent.post(a2a.rpc("tasks/list")).json()["result"]["tasks"]
    tried = f"Listing the tasks of {caller}"
    trial.expect(len(owned) == len(texts), tried, f"{len(owned)} tasks", "One for each message")
    trial.probe("returns-the-answers")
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


def _tasks(stack: Stack, agent: AgentClient, trial: Trial) -> Iterator[tuple[str, str, a2a.Json]]:
    """A probe's name, a story, and the task of that story."""
    services = ["checkout", "inventory", "payments", "auth", "notifications", "shipping"]
    trial.random.shuffle(services)

    def pause(service: str) -> a2a.Json:
        return agent.task(a2a.send(f"Restart the {service} service"))

    def approve(task: a2a.Json) -> a2a.Json:
        return agent.task(a2a.confirm(task, trial.word()))

    def deny(task: a2a.Json) -> a2a.Json:
        return agent.task(a2a.confirm(task, trial.word(), confirmed=False))

    # The starter fails on the denial, before any story that would give a prediction away.
    yield "not-while-waiting", "Nobody has answered yet", (waiting := pause(services[0]))
    yield "not-when-denied", "It was denied", deny(waiting)
    yield "listed-when-approved", "It was approved", approve(pause(services[1]))
    unexplained = agent.task(a2a.confirm(pause(services[2]), rationale=None))
    yield "not-when-refused", "It was approved with no reason, so the tool refused", unexplained
    yield "not-for-a-read", "It only read", agent.task(a2a.send(f"Show the logs for {services[3]}"))
    yield "not-for-another-write", "It resolved an incident", approve(agent.task(a2a.send("Resolve INC-004")))

    bodies = [a2a.confirm(pause(services[4]), trial.word()), a2a.send(f"Restart the {services[5]} service")]
    stack.call("model", "script", behaviour="stall")
    calls = len(stack.call("model", "calls"))
    for body in bodies:
        body["params"]["configuration"] = {"blocking": False}
    late, early = map(agent.task, bodies)
    stack.call("model", "wait_for_calls", count=calls + 2)
    stack.restart("agent")
    yield "not-when-killed-early", "The agent was killed before the model chose a tool", early
    yield "listed-when-killed-late", "The agent was killed after the approval", late

    stack.call("model", "reset")
    for service in services[:4]:
        stack.call(
            "model", "script", behaviour="call", times=1, tool="restart_service", arguments={"name": service}
        )
    several = approve(deny(pause(services[0])))
    yield "each-call-by-its-own-result", "One restart was denied, one approved, and one waits", several
    yield "every-restart-listed", "Two restarts were approved, and one more waits", approve(several)
    canceled = agent.task(a2a.rpc("tasks/cancel", id=several["id"]))
    yield "listed-when-canceled", "It was canceled after two restarts", canceled


def _restarts_in_the_database(stack: Stack, task: a2a.Json) -> list[str]:
    # `query` would import pandas, which takes longer than the rest of the check.
    sql = "SELECT target FROM audit_log WHERE action = 'restart_service' AND session_id = ? ORDER BY id"
    with connect(stack) as database:
        return [target for (target,) in database.execute(sql, [task["contextId"]])]


def check_services_restarted(restarted: Callable[..., Any], trial: Trial) -> None:
    stack, agent = start_agent(trial, trial.word())
    for probe, story, begun in _tasks(stack, agent, trial):
        task = agent.task(a2a.rpc("tasks/get", id=begun["id"]))
        tried = f"A task that is now {a2a.state(task)}. {story}."
        trial.probe(probe)
        got = call_answer(trial, tried, restarted, task)
        wanted = _restarts_in_the_database(stack, task)
        right = isinstance(got, list) and sorted(got, key=str) == sorted(wanted)  # The page sets no order.
        evidence = "" if right else "".join(f"\n{step}: {what}" for step, what in steps_of(task))
        trial.expect(right, tried + evidence, repr(got), f"{wanted}, as the database says")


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
