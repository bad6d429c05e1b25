"""Who is let in: authentication, and the rules that follow it."""

import re

from labkit.lint import expressions
from labkit.lint.catalog import Seen, Sightings
from labkit.lint.document import Node
from labkit.lint.routes import Route, rules_of

RULE_POLICIES = ("authorization", "mcpAuthorization")
# Discovery documents and health checks are meant for everyone.
_PUBLIC_PATH = re.compile(r"/\\?\.well-known\b|/(health|healthz|livez|readyz|ready)/?$")
# A whole mail domain, or a whole path of names, is a deliberate choice.
_LOOSE = re.compile(
    r"""\b(jwt\.(sub|email)|mcp\.tool\.name)\.(contains\(|endsWith\(["'](?!@)|startsWith\(["'][^"']*[^"'/:]["'])"""
)


def credential_policies(route: Route) -> list[Node]:
    return [policy for name in ("jwtAuth", "apiKey", "basicAuth") for policy in route.policies(name)]


def needs_a_credential(route: Route) -> bool:
    return bool(
        any(map(_is_strict, credential_policies(route)))
        or route.policies("oidc")
        or route.policies("extAuthz")
        or route.listener.node["tls"]["root"]  # Clients must show a certificate.
    )


def is_public_on_purpose(route: Route) -> bool:
    matches = route.node["matches"].sections()
    return bool(matches) and all(
        match["method"].text == "OPTIONS" or _PUBLIC_PATH.search(path)
        for match, path in zip(matches, route.paths, strict=True)
    )


def is_agent_traffic(route: Route) -> bool:
    return route.is_a2a or route.is_model or route.kind == "mcp"


def modes(route: Route) -> Sightings:
    if needs_a_credential(route) or route.kind == "none" or is_public_on_purpose(route):
        return
    rules = [rule for name in RULE_POLICIES for rule in route.rules(name) if rule.effect != "deny"]
    rules_ask_who = any(expressions.reads_identity(rule.node.text) for rule in rules)
    # These exchange the caller's token at another service, and fail without one.
    ways = ("oauthTokenExchange", "crossAppAccess")
    is_handed_on = any(policy[way] for policy in route.policies("backendAuth") for way in ways)
    for policy in credential_policies(route):
        mode = policy["mode"]
        is_covered = is_handed_on or _rules_refuse_strangers(route) or (mode and rules_ask_who)
        evidence = "The mode is not strict." if mode else "`mode` is left out, and the default is optional."
        yield Seen("auth-deferred" if is_covered else "auth-optional", mode or policy, evidence)


def tokens(route: Route) -> Sightings:
    rules_check_audience = any("jwt.aud" in rule.node.text for rule in route.rules("authorization"))
    for policy in route.policies("jwtAuth"):
        for provider in policy["providers"].sections() or [policy.section()]:
            if not provider["audiences"] and not rules_check_audience:
                yield Seen("jwt-any-audience", provider, "`audiences` is left out.")
            required = provider["jwtValidationOptions"]["requiredClaims"]
            claims = [claim.text for claim in required.items()] if required else ["exp"]
            missing = [claim for claim in ("exp", "iss", "aud") if claim not in claims]
            if missing and not required.is_variable:
                yield Seen(
                    "jwt-claims-optional", required or provider, f"Not required: {', '.join(missing)}."
                )


def encryption(route: Route) -> Sightings:
    listener = route.listener
    is_encrypted = listener.node["tls"] or listener.node["protocol"].text == "HBONE" or listener.is_internal
    if (credential_policies(route) or route.policies("oidc")) and not is_encrypted:
        yield Seen("tls-absent", listener.node, "It takes credentials, and has no `tls`.")


def rule_sets(route: Route) -> Sightings:
    for name in RULE_POLICIES:
        policies, rules = route.policies(name), route.rules(name)
        if policies and not rules and not any(policy["rules"].is_variable for policy in policies):
            yield Seen("rules-allow-all", policies[0]["rules"], "With no rules, everything is allowed.")
        allows = [rule.node for rule in rules if rule.effect == "allow"]
        always = [rule for rule in allows if expressions.always(rule.text)]
        effects = {rule.effect for rule in rules}
        if always and effects == {"allow"} and len(policies) == 1:
            yield Seen("rules-allow-all", always[0], "This rule is always true, and one true rule is enough.")
        if "deny" in effects and "require" not in effects and (always or not allows):
            yield Seen("denylist", policies[0]["rules"], "Only deny rules narrow it.")
        for rule in allows:
            if _LOOSE.search(rule.text):
                yield Seen("rule-loose-match", rule, "It compares only a part of the name.")


def outside_checks(route: Route) -> Sightings:
    for policy in route.policies("extAuthz"):
        if policy["failureMode"].text == "allow":
            yield Seen("fails-open", policy["failureMode"], "The authorization service fails open.")


def open_routes(config: Node, routes: list[Route]) -> Sightings:
    """The routes that ask for nothing. One is a fault if it undoes the protection of another."""
    network_rules = rules_of(config["frontendPolicies"]["networkAuthorization"])
    is_fenced = any(
        rule.effect != "deny" and not expressions.always(rule.node.text) for rule in network_rules
    )
    protected: dict[str, Route] = {}
    for route in sorted(filter(needs_a_credential, routes), key=_has_no_public_part):
        protected |= dict.fromkeys(route.servers, route)
    for route in routes:
        if not _asks_for_nothing(route):
            continue
        twin = next((protected[server] for server in sorted(route.servers) if server in protected), None)
        # A web app may well have a public part, and an MCP server a few public tools.
        if twin and (_has_no_public_part(twin) or _takes_all(route, twin)) and not _lists_tools(route):
            evidence = "It asks for nothing, but the route on line {line} to the same server does."
            yield Seen("side-route", route.node, evidence, twin.node)
        elif is_fenced:
            continue
        elif route.kind == "ui":
            yield Seen("admin-open", route.node, "No authentication covers the gateway's web interface.")
        else:
            yield Seen("auth-absent", route.node, "No authentication covers it.")


def _is_strict(policy: Node) -> bool:
    default = "strict" if "mcpAuthentication" in policy.place[-2:] else "optional"
    mode = policy.section()["mode"]
    return policy.is_variable or mode.is_variable or (mode.text or default) == "strict"


def _rules_refuse_strangers(route: Route) -> bool:
    for name in RULE_POLICIES if route.kind == "mcp" else ["authorization"]:
        verdicts = [(rule.effect, expressions.for_a_stranger(rule.node.text)) for rule in route.rules(name)]
        allows = {verdict for effect, verdict in verdicts if effect == "allow"}
        if ("require", False) in verdicts or ("deny", True) in verdicts or allows == {False}:
            return True
    return False


def _asks_for_nothing(route: Route) -> bool:
    return not (
        route.kind == "none"
        or route.listener.is_internal
        or credential_policies(route)
        or needs_a_credential(route)
        or is_public_on_purpose(route)
        or any(
            r.effect != "deny" and not expressions.always(r.node.text) for r in route.rules("authorization")
        )
    )


def _has_no_public_part(route: Route) -> bool:
    """It leads to an agent, its tools or its model, or to a server that believes a header."""
    values = [
        each for p in route.policies("transformations") for each in p["request"]["set"].entries().values()
    ]
    return is_agent_traffic(route) or any(expressions.reads_identity(value.text) for value in values)


def _takes_all(route: Route, twin: Route) -> bool:
    """A catch-all on the same listener never gets the paths that the other route matches."""
    is_elsewhere = route.listener.node != twin.listener.node
    return is_elsewhere and "/" in route.paths


def _lists_tools(route: Route) -> bool:
    return route.kind == "mcp" and any(rule.effect != "deny" for rule in route.rules("mcpAuthorization"))
