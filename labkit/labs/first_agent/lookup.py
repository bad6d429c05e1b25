"""The first exercise: a true card, and a task that ends in the right state."""

from labkit.course import Exercise, Serve, Trial
from labkit.labs.first_agent.caller import Caller
from labkit.wire import a2a, cards
from labkit.wire.a2a import Json

SKILL = "service_health"


def _check_card(caller: Caller, trial: Trial) -> Json:
    """Returns the skill."""
    trial.probe("card-offers-the-skill")
    card, tried = caller.card(), "Reading your card"
    skills = {skill.get("id"): skill for skill in card.get("skills", [])}
    trial.expect(
        SKILL in skills, tried, f"The skills' ids are {list(skills)}", f"A skill with the id {SKILL}"
    )

    trial.probe("card-gives-the-address")
    keys, url = ("url", "protocolBinding", "protocolVersion"), caller.agent.url
    offered = [
        [str(one.get(key, "")).rstrip("/") for key in keys] for one in card.get("supportedInterfaces", [])
    ]
    trial.expect(
        offered == [[url, "JSONRPC", "1.0"]],
        tried,
        f"The interfaces are {offered}",
        f"One interface: JSONRPC, version 1.0, at the `url` that your function was given, here {url}",
    )

    trial.probe("card-is-valid")
    problems = "; ".join(map(str, cards.problems(card)))
    trial.expect(not problems, tried, problems or "A valid card", "Every field that the example's card has")
    return dict(skills[SKILL])


def check_lookup_agent(serve: Serve, trial: Trial) -> None:
    caller = Caller(serve, trial)
    skill = _check_card(caller, trial)

    def expect_answer(service: str, text: str, when: str = "", advice: str = "") -> None:
        tried, line = f"The message {text!r}{when}", caller.line_for(service)
        advice = advice or "End with `await task.complete()`."
        task = caller.expect_state(a2a.send(text, "1.0"), tried, "completed", advice)
        answer = a2a.answer(task).strip()
        got = f"The artifact says {answer!r}" if answer else "No artifact with text"
        trial.expect(answer == line, tried, got, f"An artifact that says {line!r}")

    trial.probe("answers-from-the-checker")
    for service in caller.new_services(2):
        expect_answer(service, service)
    trial.probe("asks-every-time")
    caller.checker.health[service] = trial.word()
    expect_answer(service, service, ", again, after the service's status has changed")
    trial.probe("ignores-spaces-around")
    expect_answer(service, f"  {service} ", advice="Remove the spaces around the name, with `strip()`.")

    trial.probe("examples-work")
    examples = skill.get("examples", [])
    trial.expect(examples, "Reading your skill", f"Its examples are {examples}", "At least one example")
    for example in examples:
        advice = "An example is a message that works, such as 'checkout'."
        caller.expect_state(a2a.send(example, "1.0"), f"Your example {example!r}", "completed", advice)

    trial.probe("rejects-an-unknown-service")
    unknown = trial.word()
    said = a2a.status_text(caller.expect_rejection(unknown))
    trial.probe("says-why-it-rejects")
    wanted = f"A message that names {unknown}. Pass one to `task.reject`."
    trial.expect(unknown in said, "Reading the rejected task", f"Its message is {said!r}", wanted)

    trial.probe("fails-when-the-checker-does")
    for status in (500, 503, 429, 403):
        caller.checker.fault = status
        tried = f"The message {service!r}, while the checker answers {status}"
        caller.expect_state(a2a.send(service, "1.0"), tried, "failed", "The caller did nothing wrong.")


LOOKUP_AGENT = Exercise(
    id="lookup_agent",
    title="a card and an answer",
    takes="server",
    check=check_lookup_agent,
    hints=[
        "Begin with the card. The example's card has an `AgentInterface` and an `AgentSkill` with every "
        "field that you need.",
        "`reply.status_code` tells the three cases apart: 200, 404 and any other. Each case needs its own "
        "ending, with `await` in front.",
        'For 200: `await task.add_artifact([Part(text=f"{name}: {status}")])`, then `await task.complete()`. '
        "The status is `reply.json()['status']`.",
        'For 404: `await task.reject(task.new_agent_message([Part(text=f"I do not know {name}.")]))`. '
        "`task.failed` is used in the same way.",
    ],
)
