"""How a caller's name travels from their credential to the backend."""

import re

from labkit.lint import access, expressions
from labkit.lint.catalog import Seen, Sightings
from labkit.lint.document import Node
from labkit.lint.routes import Route

_PERSON = re.compile(r"\b(subject|sub|user(?!-agent)|username|userid|identity|email|principal|caller)\b")
_RIGHTS = re.compile(r"\b(roles?|groups?|admin|verified)\b")


def names_the_caller(header: str) -> bool:
    words = header.lower().replace("_", "-")
    return bool(_PERSON.search(words) or _RIGHTS.search(words))


def headers(route: Route) -> Sightings:
    controlled: set[str] = set()  # The headers that an earlier stage has written or removed.
    for policy in route.policies("transformations"):
        request = policy["request"]
        for name, value in request["set"].entries().items():
            if names_the_caller(name) and _claimed(route, value.text, controlled):
                yield Seen(
                    "identity-forgeable", value, "Its value can come from a header that the caller sent."
                )
            if _PERSON.search(name.lower()) and value.text.strip() in ("jwt.iss", "jwt.aud"):
                yield Seen("identity-shared", value, "That claim is the same in every caller's token.")
        controlled |= _overwritten(request)
        for name, value in request["add"].entries().items():
            if expressions.reads_identity(value.text) and name.lower() not in controlled:
                yield Seen(
                    "identity-forgeable",
                    value,
                    "`add` keeps the value that the caller sent, and puts it first.",
                )


def rules(route: Route) -> Sightings:
    """Within a stage, `authorization` runs before `transformations`, and `mcpAuthorization` runs last."""
    on_the_listener = {
        name for section in route.stages[0] for name in _overwritten(section["transformations"]["request"])
    }
    for name, controlled in (("authorization", on_the_listener), ("mcpAuthorization", _controlled(route))):
        for effect, rule in route.rules(name):
            is_enough = effect == "allow" and expressions.for_a_stranger(rule.text) is not False
            if is_enough and any(map(names_the_caller, _claimed(route, rule.text, controlled))):
                yield Seen("identity-forgeable", rule, "The rule believes a header that the caller sent.")


def other_routes(_: Node, routes: list[Route]) -> Sightings:
    """A server that believes a header on one route believes it on all of them."""
    trusted: dict[str, dict[str, Node]] = {}
    for route in routes:
        for policy in route.policies("transformations"):
            for name, value in policy["request"]["set"].entries().items():
                if names_the_caller(name) and expressions.reads_identity(value.text):
                    for server in route.servers:
                        trusted.setdefault(server, {}).setdefault(name.lower(), value)
    for route in routes:
        if access.credential_policies(route) and not access.is_public_on_purpose(route):
            controlled = _controlled(route)
            believed = (each for server in sorted(route.servers) for each in trusted.get(server, {}).items())
            if setter := next((value for name, value in believed if name not in controlled), None):
                evidence = "It leaves alone a header that line {line} sets for the same server."
                yield Seen("identity-forgeable", route.node, evidence, setter)


def _claimed(route: Route, expression: str, controlled: set[str]) -> set[str]:
    if route.policies("extAuthz") or route.policies("extProc"):  # Such a service may write any header.
        return set()
    return expressions.headers_read(expression) - controlled


def _controlled(route: Route) -> set[str]:
    edits = [policy["request"] for policy in route.policies("transformations")]
    return {
        name for edit in (*edits, *route.policies("requestHeaderModifier")) for name in _overwritten(edit)
    }


def _overwritten(edit: Node) -> set[str]:
    return {
        name.lower() for name in (*edit["set"].entries(), *(each.text for each in edit["remove"].items()))
    }
