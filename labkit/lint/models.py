"""What reaches a model, what comes back, and what it may cost."""

import re

from labkit.lint.catalog import Seen, Sightings
from labkit.lint.document import Node
from labkit.lint.routes import NOTHING, Route

# Patterns for keys and ids are meant to mind case, so only these words count.
_INJECTION_WORD = re.compile(r"ignore|disregard|instructions|jailbreak|system.{1,4}prompt", re.IGNORECASE)
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]*i")
_GENERATING_PATHS = ("*", "/chat/completions", "/responses", "/messages")


def guards(route: Route) -> Sightings:
    if not route.is_model:
        return
    # Under `llm`, a model's guards add to the shared ones.
    found = route.policies("guardrails") if route.kind == "llm" else [_ai_setting(route, "promptGuard")]
    guards_streams = any(
        each["streaming"].text == "Enabled" or each["streaming"].is_variable for each in found
    )
    for guard in found:
        requests, responses = guard["request"].sections(), guard["response"].sections()
        if responses and not guards_streams:
            evidence = "It is not Enabled." if guard["streaming"] else "`streaming` is left out."
            yield Seen("streams-unguarded", guard["streaming"] or guard, evidence)
        for regex in (each["regex"] for each in responses if guards_streams):
            if regex and (regex["action"].text or "mask") == "mask":
                yield Seen("streams-unmasked", regex, "The gateway cannot mask a stream.")
        for each in (*requests, *responses):
            if (mode := each["webhook"]["failureMode"]).text == "failOpen":
                yield Seen("fails-open", mode, "The guard's webhook fails open.")
        for pattern in (rule["pattern"] for each in requests for rule in each["regex"]["rules"].items()):
            if _INJECTION_WORD.search(pattern.text) and not _IGNORES_CASE.search(pattern.text):
                yield Seen("guard-minds-case", pattern, "It matches words in one letter case only.")
        for path, kind in _ai_setting(route, "routes").entries().items():
            if requests + responses and kind.text == "passthrough" and path.endswith(_GENERATING_PATHS):
                yield Seen("model-passthrough", kind, "The gateway does not read what is sent to this path.")


def pin(route: Route) -> Sightings:
    backend = route.backend
    if route.kind == "llm":
        is_pinned = backend["params"]["model"] or backend["overrides"]["model"]
        if "*" in backend["name"].text and not is_pinned and backend["visibility"].text != "internal":
            yield Seen("model-not-pinned", backend["name"], "The name is a wildcard.")
    elif route.kind == "ai":
        places = [*backend["provider"].entries().values(), _ai_setting(route, "overrides")]
        if not any(place["model"] for place in (*places, _ai_setting(route, "transformations"))):
            yield Seen("model-not-pinned", backend["provider"], "It names no model.")


def spending(route: Route) -> Sightings:
    if not route.is_model:
        return
    limits = [limit for policy in route.policies("localRateLimit") for limit in policy.one_or_more()]
    limits += [each for policy in route.policies("remoteRateLimit") for each in policy["descriptors"].items()]
    backend = route.backend
    if not any(limit["type"].text == "tokens" for limit in limits):
        yield Seen("tokens-unlimited", route.node, "No limit of `type: tokens` covers it.")
    elif not (
        backend["tokenize"].value or backend["params"]["tokenize"].value or backend["provider"]["reference"]
    ):
        yield Seen("tokens-charged-late", backend, "A prompt is counted only after the call.")


def _ai_setting(route: Route, key: str) -> Node:
    """Each key of a backend's `ai` policy replaces the same key of the route's."""
    return next((policy[key] for policy in reversed(route.policies("ai")) if policy[key]), NOTHING)
