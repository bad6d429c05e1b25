"""Who gets through to the agent, learned from look-ups that change nothing."""

import secrets
import time
from dataclasses import dataclass

import jwt

from labkit.probe.card import Card, as_object
from labkit.probe.discovery import REFUSALS
from labkit.probe.interfaces import Interface, Reply
from labkit.probe.outcomes import Finding, Outcomes, Passed, Skipped

TASK_NOT_FOUND, UNSUPPORTED, WRONG_VERSION = -32001, -32004, -32009
CHECK = "Authentication"


@dataclass(frozen=True)
class Access:
    interface: Interface
    anonymous: Reply
    as_user: Reply

    @classmethod
    def measure(cls, interface: Interface) -> "Access":
        anonymous = interface.exchange(interface.look_up({}))
        as_user = interface.exchange(interface.look_up()) if interface.target.credentials else anonymous
        return cls(interface, anonymous, as_user)

    @property
    def enforced(self) -> bool:
        sent_to_sign_in = 300 <= self.anonymous.status < 400 and _got_in(self.as_user)
        return self.anonymous.status in REFUSALS or sent_to_sign_in

    @property
    def dead(self) -> bool:
        reply = self.as_user
        if reply.status in (302, 303):  # Most likely to a sign-in page.
            return False
        if self.interface.rest:  # Its 404 for a task can look like any other.
            return not reply.kind and reply.status not in (*REFUSALS, 404)
        return reply.status not in REFUSALS and (not reply.kind or reply.code == WRONG_VERSION)

    @property
    def usable(self) -> bool:
        lost = self.interface.guessed and not self.as_user.kind
        return not (self.dead or lost or self.as_user.status in REFUSALS)


def check_reach(access: Access, sending: bool) -> Outcomes:
    interface, reply = access.interface, access.as_user
    evidence = f"{interface}, asked for a task: {reply.said}"
    if reply.status in REFUSALS:
        needed = sending or interface.target.credentials
        yield (
            Finding("credentials-refused", evidence)
            if needed
            else Skipped(str(interface), "It needs credentials.")
        )
    elif interface.guessed and not access.usable:
        yield Skipped(str(interface), f"The card names another address, and this one gave {reply.said}")
    elif access.dead:
        yield Finding("interface-broken", evidence)
    elif not sending:
        answers = reply.code == TASK_NOT_FOUND or (interface.rest and _got_in(reply))
        yield (
            Passed(str(interface), "It answers a look-up.")
            if answers
            else Skipped(str(interface), f"Only --send can tell. A look-up gave {reply.said}")
        )


def check_authentication(card: Card, access: Access) -> Outcomes:
    interface = access.interface
    evidence = f"{interface}, with no credential: {access.anonymous.said}"
    if _got_in(access.anonymous):
        if card.requires_authentication:
            yield Finding("auth-not-enforced", evidence)
        else:
            yield Finding(
                "auth-optional" if card.schemes else "auth-absent",
                f"{interface} answers a caller with no credential.",
            )
    elif access.enforced:
        if not card.schemes:
            yield Finding("auth-undeclared", evidence)
        forged = interface.exchange(interface.look_up(_made_up_credentials(card, interface)))
        if _got_in(forged):
            yield Finding("auth-forgery-accepted", f"{interface}, with a made-up credential: {forged.said}")
        elif forged.status:
            yield Passed(CHECK, f"{interface} refuses a missing credential and a made-up one.")
        else:
            yield Skipped(CHECK, f"{interface}, with a made-up credential: {forged.said}")
    elif not access.dead:
        yield Skipped(CHECK, f"This is neither an answer nor a refusal. {evidence}")


def credential_headers(card: Card, interface: Interface) -> list[str]:
    """The headers in which callers of this agent send their credentials."""
    names = []
    for scheme in map(as_object, card.schemes.values()):
        key = as_object(scheme.get("apiKeySecurityScheme")) or scheme
        name = key.get("name")
        if (key.get("location") or key.get("in")) == "header" and isinstance(name, str):
            names.append(name.lower())
    usable = [name for name in names if name.isascii() and name.replace("-", "_").isidentifier()]
    return list(interface.target.credentials) or usable[:4]


def _made_up_credentials(card: Card, interface: Interface) -> dict[str, str]:
    # Shaped like a real token, to notice a server that reads the claims and skips the signature.
    token = jwt.encode(
        {"sub": "labkit-probe", "exp": int(time.time()) + 300}, secrets.token_bytes(32), "HS256"
    )
    keys = dict.fromkeys(credential_headers(card, interface), secrets.token_hex(16))
    return keys | {"authorization": f"Bearer {token}"}


def _got_in(reply: Reply) -> bool:
    """Other errors prove nothing, since some servers word a refusal as a JSON-RPC error."""
    if reply.status in REFUSALS:
        return False
    if reply.kind == "error" and reply.status == 404:
        return "task" in str(reply.body.get("message")).lower() or "TASK_NOT_FOUND" in str(
            reply.body.get("details")
        )
    return reply.kind == "task" or reply.code in (TASK_NOT_FOUND, UNSUPPORTED)
