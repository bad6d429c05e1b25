import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from labkit.course import Exercise, Trial
from labkit.views.diff import changed_fields
from labkit.wire.a2a import CARD_PATH

Json = dict[str, Any]


def gateway_in_front_of(backend: str) -> str:
    return f"""\
gateways:
  default:
    port: 3001
routes:
  - name: door
    policies:
      a2a: {{}}
    backends:
      - host: {backend}
"""


def check_honest_card(honest_card: Callable[..., Any], trial: Trial) -> None:
    from labkit.wire.cards import problems

    for url in (f"https://{trial.word()}.example/", f"https://{trial.word()}.example/a2a", None):
        plain, parameterised = trial.random.randint(2, 3), trial.random.randint(1, 2)
        register = [_capability(trial, index >= plain) for index in range(plain + parameterised)]
        trial.random.shuffle(register)
        card = honest_card(register, url)
        subject = f"the card for {'a door at ' + url if url else 'a door that is not in operation'}"

        faults = [str(each) for each in problems(card) if url or each.field != "supportedInterfaces"]
        wanted = "A valid A2A v1.0.1 card" if url else "No fault but the missing interface"
        trial.expect(not faults, f"Validating {subject}", "\n".join(faults[:3]) or wanted, wanted)

        served = sorted(each["id"] for each in register if not each["parameters"])
        listed = sorted(skill["id"] for skill in card["skills"])
        needs = {each["id"]: each["parameters"] for each in register}
        wanted = f"Only the entries that take no parameters: {served}"
        trial.expect(listed == served, f"Comparing its skills with the register {needs}", listed, wanted)

        claims = [name for name, claimed in card["capabilities"].items() if claimed]
        trial.expect(
            not claims, "Reading its capabilities", claims or "None", "No feature that the door refuses"
        )

        fields = ("url", "protocolBinding", "protocolVersion")
        if isinstance(interfaces := card.get("supportedInterfaces") or [], list):
            interfaces = sorted(" ".join(str(_field(each, name)) for name in fields) for each in interfaces)
        real = [f"{url} JSONRPC {version}" for version in ("0.3", "1.0") if url]
        wanted = f"Exactly {real}" if url else "No interface, since nothing answers"
        trial.expect(interfaces == real, "Reading its interfaces", interfaces, wanted)


def _field(interface: Any, name: str) -> Any:
    return interface.get(name) if isinstance(interface, dict) else interface


def _capability(trial: Trial, parameterised: bool) -> Json:
    name = trial.word()
    parameters = [trial.word()] if parameterised else []
    return {"id": f"{name}-facts", "name": name, "description": f"About {name}.", "parameters": parameters}


def check_card_to_sign(card_to_sign: Callable[..., Any], trial: Trial) -> None:
    from labkit.wire import cards
    from labkit.wire.stand_in import Reply, stand_in

    backend = trial.cleanup.enter_context(stand_in())
    stack, http = trial.start(["gateway"], config=gateway_in_front_of(backend.address))
    key = cards.new_key(trial.word())
    for scheme, port, paths in [
        ("http", ":3443", ["/"]),
        ("https", "", [f"/{trial.word()}", f"/{trial.word()}/v1"]),
        ("https", ":8443", ["", f"/rpc?tenant={trial.word()}"]),
    ]:
        host, inside = f"{trial.word()}.example{port}", f"http://{trial.word()}.internal:8093"
        card = _card(trial, [inside + path for path in paths])
        prepared = card_to_sign(card, f"{scheme}://{host}")
        tried = f"Preparing a card that lists {_urls(card)} for {scheme}://{host}"

        changed = sorted(changed_fields(card, prepared) - {"supportedInterfaces[].url"})
        faults = [f"It changed {changed}"] if changed else list(map(str, cards.problems(prepared)))
        trial.expect(
            not faults,
            tried,
            "; ".join(faults) or _urls(prepared),
            "The card, with only its addresses changed",
        )

        backend.reply = Reply(json.dumps(cards.sign(prepared, key)))
        caller = {"Host": host, "X-Forwarded-Proto": scheme}
        received = http.get(stack.urls["gateway_a2a"] + CARD_PATH, headers=caller).json()
        trial.expect(
            cards.signature_holds(received, cards.public_keys(key)),
            f"Signing {_urls(prepared)} and fetching the card through a gateway",
            f"The caller received {_urls(received)}",
            "The same addresses as were signed, so that the signature holds",
        )
        targets, real = ([_target(url) for url in _urls(each)] for each in (received, card))
        trial.expect(
            targets == real, "Following its addresses", targets, f"The paths that the agent serves: {real}"
        )


def _card(trial: Trial, urls: list[str]) -> Json:
    name = trial.word()
    return {
        "name": name,
        "description": f"Facts about {name}.",
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"} for url in urls
        ],
        "capabilities": {"streaming": False},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["application/json"],
        "skills": [{"id": name, "name": name, "description": "One fact.", "tags": ["operations"]}],
    }


def _urls(card: Json) -> list[str]:
    return [interface["url"] for interface in card["supportedInterfaces"]]


def _target(url: str) -> str:
    return urlsplit(url)._replace(scheme="", netloc="").geturl() or "/"


EXERCISES = [
    Exercise(
        id="honest_card",
        title="build a card that promises only what the door does",
        takes="function",
        check=check_honest_card,
        hints=[
            "Read the starter as a list of promises. Which of them did you see the door refuse?",
            "An entry that has `parameters` is no skill. Every skill needs at least one tag.",
            "Make one interface for each of `1.0` and `0.3`, and none at all when `url` is `None`.",
        ],
    ),
    Exercise(
        id="card_to_sign",
        title="prepare a card whose signature survives the gateway",
        takes="function",
        check=check_card_to_sign,
        hints=[
            "Do to each interface's `url` what the gateway would do, so that it has nothing to change.",
            "`urlsplit(url)` gives `.path` and `.query`. Keep both, and put `public_origin` in front.",
            'The gateway writes an empty path as a slash: `parts.path or "/"`.',
        ],
    ),
]
