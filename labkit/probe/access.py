"""Checks who can call the agent, with task look-ups that change nothing."""

import secrets
import time
from dataclasses import dataclass

import jwt

from labkit.probe.card import Card, as_object
from labkit.probe.discovery import AUTH_STATUSES
from labkit.probe.interfaces import InterfaceClient, ProbeReply
from labkit.probe.results import CheckResults, Finding, Passed, Skipped

TASK_NOT_FOUND, UNSUPPORTED, WRONG_VERSION = -32001, -32004, -32009
CHECK = "Authentication"


@dataclass(frozen=True)
class Access:
    interface: InterfaceClient
    anonymous: ProbeReply
    as_user: ProbeReply

    @classmethod
    def measure(cls, interface: InterfaceClient) -> "Access":
        anonymous = interface.exchange(interface.look_up({}))
        as_user = interface.exchange(interface.look_up()) if interface.target.credentials else anonymous
        return cls(interface, anonymous, as_user)

    @property
    def enforced(self) -> bool:
        sent_to_sign_in = 300 <= self.anonymous.status < 400 and _was_admitted(self.as_user)
        return self.anonymous.status in AUTH_STATUSES or sent_to_sign_in

    @property
    def broken(self) -> bool:
        reply = self.as_user
        if reply.status in (302, 303):  # It most likely redirects to a sign-in page.
            return False
        if self.interface.rest:  # A 404 for a missing task can look like a 404 for a wrong path.
            return not reply.kind and reply.status not in (*AUTH_STATUSES, 404)
        return reply.status not in AUTH_STATUSES and (not reply.kind or reply.code == WRONG_VERSION)

    @property
    def usable(self) -> bool:
        wrong_guess = self.interface.guessed and not self.as_user.kind
        return not (self.broken or wrong_guess or self.as_user.status in AUTH_STATUSES)


def check_reach(access: Access, sending: bool) -> CheckResults:
    interface, reply = access.interface, access.as_user
    evidence = f"{interface}, asked for a task: {reply.summary}"
    if reply.status in AUTH_STATUSES:
        if sending or interface.target.credentials:
            yield Finding("credentials-refused", evidence)
        else:
            yield Skipped(str(interface), "It needs credentials.")
    elif interface.guessed and not access.usable:
        yield Skipped(str(interface), f"The card names another address, and this one gave {reply.summary}")
    elif access.broken:
        yield Finding("interface-broken", evidence)
    elif not sending:
        if reply.code == TASK_NOT_FOUND or (interface.rest and _was_admitted(reply)):
            yield Passed(str(interface), "It answers a look-up.")
        else:
            yield Skipped(str(interface), f"Only --send can tell. A look-up gave {reply.summary}")


def check_authentication(card: Card, access: Access) -> CheckResults:
    interface = access.interface
    evidence = f"{interface}, with no credential: {access.anonymous.summary}"
    if _was_admitted(access.anonymous):
        if card.requires_authentication:
            yield Finding("auth-not-enforced", evidence)
        else:
            finding_id = "auth-optional" if card.schemes else "auth-absent"
            yield Finding(finding_id, f"{interface} answers a caller with no credential.")
    elif access.enforced:
        if not card.schemes:
            yield Finding("auth-undeclared", evidence)
        forged = interface.exchange(interface.look_up(_made_up_credentials(card, interface)))
        if _was_admitted(forged):
            yield Finding(
                "auth-forgery-accepted", f"{interface}, with a made-up credential: {forged.summary}"
            )
        elif forged.status:
            yield Passed(CHECK, f"{interface} refuses a missing credential and a made-up one.")
        else:
            yield Skipped(CHECK, f"{interface}, with a made-up credential: {forged.summary}")
    elif not access.broken:
        yield Skipped(CHECK, f"This is neither an answer nor a refusal. {evidence}")


def credential_headers(card: Card, interface: InterfaceClient) -> list[str]:
    """The headers in which callers of this agent send their credentials."""
    names = []
    for scheme in map(as_object, card.schemes.values()):
        key = as_object(scheme.get("apiKeySecurityScheme")) or scheme
        name = key.get("name")
        if (key.get("location") or key.get("in")) == "header" and isinstance(name, str):
            names.append(name.lower())
    usable = [name for name in names if name.isascii() and name.replace("-", "_").isidentifier()]
    return list(interface.target.credentials) or usable[:4]


def _made_up_credentials(card: Card, interface: InterfaceClient) -> dict[str, str]:
    # The token looks real, in order to detect a server that reads the claims and skips the signature.
    claims = {"sub": "labkit-probe", "exp": int(time.time()) + 300}
    token = jwt.encode(claims, jwt.Key.from_secret(secrets.token_bytes(32), "HS256"), "HS256")
    keys = dict.fromkeys(credential_headers(card, interface), secrets.token_hex(16))
    return keys | {"authorization": f"Bearer {token}"}


def _was_admitted(reply: ProbeReply) -> bool:
    """Other errors prove nothing, since some servers send a refusal as a JSON-RPC error."""
    if reply.status in AUTH_STATUSES:
        return False
    if reply.kind == "error" and reply.status == 404:
        message, details = str(reply.body.get("message")), str(reply.body.get("details"))
        return "task" in message.lower() or "TASK_NOT_FOUND" in details
    return reply.kind == "task" or reply.code in (TASK_NOT_FOUND, UNSUPPORTED)
