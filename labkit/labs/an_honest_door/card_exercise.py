"""The first exercise: a card that promises only what a door does."""

from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.wire.a2a import Json

INPUT, OUTPUT = "text/plain", "application/json"
# `security` is the name that A2A 0.3 uses.
_CREDENTIALS = ("securitySchemes", "securityRequirements", "security")


def check_honest_card(honest_card: Callable[..., Any], trial: Trial) -> None:
    # Each number is how many parameters an entry of the register takes.
    for url, parameters in [
        (f"https://{trial.word()}.example/", [0, 1, 0]),
        (f"https://{trial.word()}.example/a2a", [2, 0, 0, 1, 0]),
        (None, [0, 1, 0]),
        (f"https://{trial.word()}.example/", [1]),
    ]:
        register = [_capability(trial, count) for count in parameters]
        trial.probe("card-is-valid")
        card = honest_card(register, url)
        _validity(card, register, url, trial)
        _skills(card, register, trial)
        _features(card, trial)
        _interfaces(card, url, trial)


def _capability(trial: Trial, parameters: int) -> Json:
    name, needs = trial.word(), [trial.word() for _ in range(parameters)]
    return {"id": f"{name}-facts", "name": name, "description": f"About {name}.", "parameters": needs}


def _validity(card: Any, register: list[Json], url: str | None, trial: Trial) -> None:
    from labkit.wire.cards import problems

    nothing_to_list = {"supportedInterfaces": not url, "skills": all(each["parameters"] for each in register)}
    excused = [field for field, empty in nothing_to_list.items() if empty]
    faults = [str(each) for each in problems(card) if each.field not in excused or card.get(each.field)]
    wanted = f"No fault but the empty `{excused[0]}`" if excused else "A valid A2A v1.0.1 card"
    door = f"a door at {url}" if url else "a door that is not in operation"
    trial.expect(not faults, f"Validating the card for {door}", "\n".join(faults[:3]) or wanted, wanted)


def _skills(card: Json, register: list[Json], trial: Trial) -> None:
    trial.probe("skills-take-no-parameters")
    skills = card.get("skills") or []
    served = sorted(each["id"] for each in register if not each["parameters"])
    listed = sorted(skill["id"] for skill in skills)
    needs = {each["id"]: each["parameters"] for each in register}
    wanted = f"Only the entries that take no parameters: {served}"
    trial.expect(listed == served, f"Comparing its skills with the register {needs}", listed, wanted)

    trial.probe("examples-are-answered")
    refused = [
        text for skill in skills for text in skill.get("examples") or [] if text.strip() != skill["id"]
    ]
    wanted = "No example but a skill's own id, since the door understands nothing else"
    trial.expect(not refused, "Reading its skills' examples", refused or "None that the door refuses", wanted)


def _features(card: Json, trial: Trial) -> None:
    skills = card.get("skills") or []
    trial.probe("no-refused-capability")
    claims = [name for name, claimed in card["capabilities"].items() if claimed]
    claims += [name for name in ["supportsAuthenticatedExtendedCard"] if card.get(name)]
    trial.expect(not claims, "Reading its capabilities", claims or "None", "No feature that the door refuses")

    for probe, default, own, real in [
        ("text-input-only", "defaultInputModes", "inputModes", INPUT),
        ("json-output-only", "defaultOutputModes", "outputModes", OUTPUT),
    ]:
        trial.probe(probe)
        modes = sorted({*card[default], *(mode for skill in skills for mode in skill.get(own) or [])})
        trial.expect(modes == [real], f"Reading `{default}`, and each skill's `{own}`", modes, f"Only {real}")

    trial.probe("no-credentials-claimed")
    claims = [name for part in (card, *skills) for name in _CREDENTIALS if part.get(name)]
    wanted = "None, since the door checks no credential"
    trial.expect(not claims, "Reading its security fields", claims or "None", wanted)


def _interfaces(card: Json, url: str | None, trial: Trial) -> None:
    trial.probe("both-versions-at-the-url" if url else "closed-door-has-no-address")
    listed = sorted(
        f"{each['url']} {each['protocolBinding']} {each['protocolVersion']}"
        for each in card.get("supportedInterfaces") or []
    )
    real = [f"{url} JSONRPC {version}" for version in ("0.3", "1.0") if url]
    wanted = f"Exactly {real}" if url else "No interface, since nothing answers"
    trial.expect(listed == real, "Reading its interfaces", listed, wanted)

    true_in_0_3 = {
        "url": url,
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": url and [{"url": url, "transport": "JSONRPC"}],
    }
    false = {name: card[name] for name, true in true_in_0_3.items() if card.get(name) and card[name] != true}
    wanted = f"None but JSONRPC at {url}" if url else "No address, since nothing answers"
    trial.expect(not false, "Reading the address fields of A2A 0.3", false or "None that is false", wanted)


HONEST_CARD = Exercise(
    id="honest_card",
    title="build a card that promises only what the door does",
    takes="function",
    check=check_honest_card,
    returns_dict=True,
    hints=[
        "Read the starter as a list of promises. Which of them did you see the door refuse?",
        "An entry that has `parameters` is no skill. Every skill needs at least one tag.",
        "Make one interface for each of `1.0` and `0.3`, and none at all when `url` is `None`.",
    ],
)
