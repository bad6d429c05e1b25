"""Whether a signed card is still the card that was signed."""

import json
from contextlib import suppress
from pathlib import Path

import httpx
import jwt
from jwt.utils import base64url_decode

from labkit.errors import LabError
from labkit.probe import addresses
from labkit.probe.card import Card, as_object, objects
from labkit.probe.outcomes import Finding, Outcomes, Passed, Skipped
from labkit.probe.target import Target, json_object
from labkit.wire.a2a import Json
from stack.protocols import cards

CHECK = "Card signature"
JWKS_PATH = "/.well-known/jwks.json"
MAX_KEY_SETS = 4


def read_keys(path: str | Path) -> list[Json]:
    """The keys in a JWKS file, or the one key in a JWK file."""
    try:
        content = as_object(json.loads(Path(path).read_bytes()))
    except (ValueError, RecursionError) as error:
        raise LabError(f"{path} is not JSON, as a JWKS must be: {error}.") from None
    if keys := list(filter(_is_usable, objects(content.get("keys", [content])))):
        return keys
    raise LabError(f'{path} holds no valid key with a "kid". Give a JWKS: {{"keys": [...]}}.')


def _is_usable(key: Json) -> bool:
    with suppress(jwt.PyJWTError, ValueError, TypeError, LookupError):
        return bool(jwt.PyJWK(key).key_id)
    return False


def check_signatures(target: Target, card: Card, pinned: list[Json] | None) -> Outcomes:
    headers = [_protected_header(each) for each in objects(card.body.get("signatures"))]
    if pinned:
        holds = _holds(card, pinned, headers)
        evidence = (
            "It was made over this card by a key that you gave."
            if holds
            else "No key that you gave signed this card."
        )
        yield Passed(CHECK, evidence) if holds else Finding("signature-stale", evidence)
    elif headers:
        yield from _with_published_keys(target, card, headers)


def _with_published_keys(target: Target, card: Card, headers: list[Json]) -> Outcomes:
    stale = None
    for url in _key_sets(target, card, headers):
        with suppress(httpx.RequestError):
            response = target.get(url, target.credentials if card.protected else {})
            keys = _named(objects(as_object(json_object(response)).get("keys")), headers)
            if _holds(card, keys, headers):
                yield Passed(CHECK, f"It holds under a key from {url}.")
                return
            if keys:
                stale = (
                    f"The card names the key {keys[0]['kid']!r} of {url}, which did not sign this content."
                )
    yield (
        Finding("signature-stale", stale)
        if stale
        else Skipped(CHECK, "This origin publishes no key that can check it. Pass --jwks FILE.")
    )


def _holds(card: Card, keys: list[Json], headers: list[Json]) -> bool:
    named = _named(keys, headers)
    return bool(named) and cards.signature_holds(card.body, {"keys": named})


def _named(keys: list[Json], headers: list[Json]) -> list[Json]:
    wanted = [header.get("kid") for header in headers if header.get("alg") in cards.PUBLIC_ALGORITHMS]
    return [key for key in keys if "kid" in key and key["kid"] in wanted]


def _key_sets(target: Target, card: Card, headers: list[Json]) -> list[httpx.URL]:
    origin = addresses.origin_of(target.url)
    named = filter(None, (addresses.parse(header.get("jku")) for header in headers))
    here = [url.copy_with(userinfo=b"") for url in named if addresses.origin_of(url) == origin]
    usual = [addresses.extend(card.base, JWKS_PATH), httpx.URL(origin + JWKS_PATH)]
    return list(dict.fromkeys([*here, *usual]))[:MAX_KEY_SETS]


def _protected_header(signature: Json) -> Json:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(base64url_decode(str(signature.get("protected")))))
    return {}
