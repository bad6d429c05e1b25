"""What stands in front of an agent: browsers, its card, its streams, and how often it is called."""

import re

from labkit.lint import access
from labkit.lint.catalog import Seen, Sightings
from labkit.lint.routes import Route

_ANY_HOST = re.compile(r"\*|https?://\*(\.\w+)?(:\d+)?")  # `https://*.com` is no better.
_PLAIN_REMOTE = re.compile(r"http://(?!([\w.-]+\.)?localhost(:|$)|127\.\d|\[::1\]|\$)")
_A2A_WORD = re.compile(r"a2a|agent-card|agent\.json", re.IGNORECASE)


def browsers(route: Route) -> Sightings:
    for cors in route.policies("cors"):
        for origin in cors.section()["allowOrigins"].items():
            if _ANY_HOST.fullmatch(origin.text) and not origin.text.endswith(".localhost"):
                if not access.is_public_on_purpose(route):
                    yield Seen("cors-open", origin, "The wildcard matches anybody's site.")
            elif "*" in origin.text:
                yield Seen("cors-wide", origin, "It matches every subdomain, whoever runs it.")
            elif _PLAIN_REMOTE.match(origin.text):
                yield Seen(
                    "cors-wide", origin, "Anyone on the network can change a page that is sent as http."
                )
        allowed = cors["allowHeaders"]
        names = {header.text.lower() for header in allowed.items()}
        if route.is_a2a and not names & {"*", "a2a-version"} and not allowed.is_variable:
            yield Seen("cors-version-header", allowed or cors, "The A2A-Version header is not allowed.")


def card(route: Route) -> Sightings:
    """A config does not say what a host speaks, so this goes by names."""
    if route.kind != "host" or route.is_a2a:
        return
    headers = [header.text for cors in route.policies("cors") for header in cors["allowHeaders"].items()]
    names = [route.node["name"].text, route.listener.name, *route.paths, *headers]
    serves_the_card = route.policies("urlRewrite") or any(p == "/" or "well-known" in p for p in route.paths)
    if serves_the_card and any(map(_A2A_WORD.search, names)):
        yield Seen("card-not-rewritten", route.node, "It looks like an A2A route, and has no `a2a` policy.")


def streams(route: Route) -> Sightings:
    for buffer in route.policies("buffer"):
        if buffer["response"]:
            name = "stream-buffered" if route.is_a2a or route.is_model else "response-buffered"
            yield Seen(name, buffer["response"], "The gateway reads the reply before it sends any of it.")


def rate(route: Route) -> Sightings:
    is_limited = any(
        policy.value for name in ("localRateLimit", "remoteRateLimit") for policy in route.policies(name)
    )
    if route.kind in ("host", "mcp") and not is_limited and not access.is_public_on_purpose(route):
        yield Seen("rate-unlimited", route.node, "No rate limit covers it.")


def retries(route: Route) -> Sightings:
    for retry in route.policies("retry"):
        if route.is_model or route.is_a2a:
            yield Seen("retries-stacked", retry, "Each retry is work that is paid for again.")
        if any(re.fullmatch(r"4(?!08)\d\d", code.text) for code in retry["codes"].items()):
            yield Seen("retries-refusals", retry["codes"], "It lists a 4xx status.")
