"""The second exercise: a card that is signed as the gateway will pass it on."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from labkit.course import Exercise, Trial
from labkit.course.stub_server import StubResponse, stub_server
from labkit.views.diff import changed_fields
from labkit.wire.a2a import CARD_PATH, Json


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


def check_card_to_sign(card_to_sign: Callable[..., Any], trial: Trial) -> None:
    from labkit.wire import cards

    backend = trial.cleanup.enter_context(stub_server())
    stack, http = trial.start(["gateway"], config=gateway_in_front_of(backend.address))
    key = cards.new_key(trial.word())
    for scheme, port, paths in [
        ("http", ":3443", ["/"]),
        ("https", "", [f"/{trial.word()}", f"/{trial.word()}/v1"]),
        ("https", ":8443", ["", f"/rpc?tenant={trial.word()}"]),
        ("http", "", [f"/{trial.word()}/", f"?a={trial.word()}&b=%2F", f"/Rpc/{trial.word()}"]),
    ]:
        host = f"{trial.word()}.example{port}"
        inside = [
            f"http://{trial.word()}.internal:8093",
            f"https://{trial.word()}.internal",
            "http://door:8093",
        ]
        card = _card(trial, [origin + path for origin, path in zip(inside, paths, strict=False)])
        trial.probe("only-addresses-changed")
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

        backend.reply = StubResponse(json.dumps(cards.sign(prepared, key)))
        caller = {"Host": host, "X-Forwarded-Proto": scheme}
        reply = http.get(stack.urls["gateway_a2a"] + CARD_PATH, headers=caller)
        trial.probe("signature-survives-the-gateway")
        if not reply.is_success:
            trial.expect(False, f"Fetching a card that lists {_urls(prepared)}", reply, "The card")
        received = reply.json()
        trial.expect(
            cards.signature_holds(received, cards.public_keys(key)),
            f"Signing {_urls(prepared)} and fetching the card through a gateway",
            f"The caller received {_urls(received)}",
            "The same addresses as were signed, so that the signature holds",
        )
        trial.probe("paths-and-queries-kept")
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
        "documentationUrl": urls[0],  # An address that is not an interface's, and so must stay.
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
    parts = urlsplit(url)
    return parts._replace(scheme="", netloc="", path=parts.path or "/").geturl()


CARD_TO_SIGN = Exercise(
    id="card_to_sign",
    title="prepare a card whose signature survives the gateway",
    takes="function",
    check=check_card_to_sign,
    returns_dict=True,
    hints=[
        "Do to each interface's `url` what the gateway would do, so that it has nothing to change.",
        "`urlsplit(url)` gives `.path` and `.query`. Keep both, and put `public_origin` in front.",
        'The gateway writes an empty path as a slash: `parts.path or "/"`.',
    ],
)
