"""Whether a signed card is still the card that was signed."""

import json
from contextlib import suppress
from pathlib import Path

import httpx
import jwt
from jwt.utils import base64url_decode

from labkit.errors import LabError
from labkit.probe import addresses
from labkit.probe.card import Card, as_object, first_objects
from labkit.probe.results import CheckResults, Finding, Passed, Skipped
from labkit.probe.target import ProbeTarget, json_object
from stack.protocols import cards
from stack.support.json_input import Json, dig

CHECK = "Card signature"
JWKS_PATH = "/.well-known/jwks.json"
MAX_KEY_SETS = 4


def read_keys(path: str | Path) -> list[Json]:
    """The keys in a JWKS file, or the one key in a JWK file."""
    try:
        content = as_object(json.loads(Path(path).read_bytes()))
    except (ValueError, RecursionError) as error:
        raise LabError(f"{path} is not JSON, as a JWKS must be: {error}.") from None
    if keys := list(filter(_is_usable, first_objects(content.get("keys", [content])))):
        return keys
    raise LabError(f'{path} holds no valid key with a "kid". Give a JWKS: {{"keys": [...]}}.')


def _is_usable(key: Json) -> bool:
    with suppress(jwt.PyJWTError, ValueError, TypeError, LookupError):
        return bool(jwt.PyJWK(key).key_id)
    return False


def check_signatures(target: ProbeTarget, card: Card, pinned: list[Json] | None) -> CheckResults:
    headers = [_protected_header(each) for each in first_objects(card.body.get("signatures"))]
    if pinned and _is_signed_by(card, pinned, headers):
        yield Passed(CHECK, "A key that you gave signed this card.")
    elif pinned:
        yield Finding("signature-stale", "No key that you gave signed this card.")
    elif headers:
        yield from _with_published_keys(target, card, headers)


def _with_published_keys(target: ProbeTarget, card: Card, headers: list[Json]) -> CheckResults:
    stale = None
    for url in _key_sets(target, card, headers):
        with suppress(httpx.RequestError):
            response = target.get(url, target.credentials if card.protected else {})
            keys = _named_keys(first_objects(dig(json_object(response), "keys")), headers)
            if _is_signed_by(card, keys, headers):
                yield Passed(CHECK, f"A key from {url} signed this card.")
                return
            if keys:
                stale = f"{keys[0]['kid']!r} of {url}"
    if stale:
        yield Finding("signature-stale", f"The card names the key {stale}, which did not sign this content.")
    else:
        yield Skipped(CHECK, "This origin publishes no key that can check it. Pass --jwks FILE.")


def _is_signed_by(card: Card, keys: list[Json], headers: list[Json]) -> bool:
    named = _named_keys(keys, headers)
    return bool(named) and cards.signature_holds(card.body, {"keys": named})


def _named_keys(keys: list[Json], headers: list[Json]) -> list[Json]:
    wanted = [header.get("kid") for header in headers if header.get("alg") in cards.PUBLIC_ALGORITHMS]
    return [key for key in keys if "kid" in key and key["kid"] in wanted]


def _key_sets(target: ProbeTarget, card: Card, headers: list[Json]) -> list[httpx.URL]:
    origin = addresses.origin_of(target.url)
    named = filter(None, (addresses.parse(header.get("jku")) for header in headers))
    here = [url.copy_with(userinfo=b"") for url in named if addresses.origin_of(url) == origin]
    usual = [addresses.extend(card.base, JWKS_PATH), httpx.URL(origin + JWKS_PATH)]
    return list(dict.fromkeys([*here, *usual]))[:MAX_KEY_SETS]


def _protected_header(signature: Json) -> Json:
    with suppress(ValueError, RecursionError):
        return as_object(json.loads(base64url_decode(str(signature.get("protected")))))
    return {}
