"""The bytes that a card's signature covers: as A2A's section 8.4.1 says, and as other signers make them."""

import json
from typing import Any, get_args, get_origin

import rfc8785
from pydantic import BaseModel

from stack.protocols.card_schema import AgentCard
from stack.support.json_input import Json


def canonical(card: Json) -> bytes:
    """Section 8.4.1. Keys that 1.0 does not know stay in, so that nobody can change the `url` of 0.3."""
    return _as_written(_without_defaults(card, AgentCard, keep_unknown=True))


def _known_fields(card: Json) -> bytes:
    """Section 8.4.1 for a signer that holds the card as a protobuf, and adds 0.3's keys as it serves it."""
    return _as_written(_without_defaults(card, AgentCard, keep_unknown=False))


def _as_written(card: Json) -> bytes:
    return rfc8785.dumps({key: value for key, value in card.items() if key != "signatures"})


def _as_sdk_1(card: Json) -> bytes:
    """The official SDKs drop every empty value, even a required one, and every key of 0.3."""
    return _as_written(_without_empties(_without_defaults(card, AgentCard, keep_unknown=False)) or {})


def _as_sdk_0_3(card: Json) -> bytes:
    """a2a-sdk 0.3 also drops its own defaults, such as `preferredTransport`, and escapes all but ASCII."""
    from a2a.compat.v0_3.types import AgentCard as OldCard  # The door signs, and must not import the SDK.

    if "supportedInterfaces" in card:
        raise ValueError("Clients of 1.0 would call addresses that this form does not cover.")
    known = OldCard.model_validate(card).model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude={"signatures"}
    )
    return json.dumps(_without_empties(known), separators=(",", ":"), sort_keys=True).encode()


SIGNED_FORMS = (canonical, _known_fields, _as_written, _as_sdk_1, _as_sdk_0_3)


def _without_defaults(value: Any, kind: Any, keep_unknown: bool) -> Any:
    """Walks `value` beside its type in the schema. The value need not be valid."""
    inner = [each for each in get_args(kind) if each is not type(None)]
    if get_origin(kind) is list and isinstance(value, list):
        return [_without_defaults(each, inner[0], keep_unknown) for each in value]
    if get_origin(kind) is dict and isinstance(value, dict):
        return {key: _without_defaults(each, inner[1], keep_unknown) for key, each in value.items()}
    if get_origin(kind) not in (None, list, dict):  # It is `X | None`.
        return _without_defaults(value, inner[0], keep_unknown)
    if not (isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, BaseModel)):
        return value
    fields = {field.alias: field for field in kind.model_fields.values()}
    kept = {key: each for key, each in value.items() if keep_unknown and key not in fields}
    for key, field in fields.items():
        each, default = value.get(str(key)), field.get_default(call_default_factory=True)
        if each is not None and (type(each), each) != (type(default), default):  # In Python, 0 == False.
            kept[key] = _without_defaults(each, field.annotation, keep_unknown)
    return kept


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        value = {key: kept for key, each in value.items() if (kept := _without_empties(each)) is not None}
    elif isinstance(value, list):
        value = [kept for each in value if (kept := _without_empties(each)) is not None]
    return None if value in ("", [], {}) else value
