"""Which MCP tools are on offer."""

from labkit.lint import expressions
from labkit.lint.catalog import Seen, Sightings
from labkit.lint.routes import Route


def offered(route: Route) -> Sightings:
    if route.kind != "mcp":
        return
    if not route.policies("mcpAuthorization") and not route.policies("mcpGuardrails"):
        yield Seen("tools-unrestricted", route.backend, "No `mcpAuthorization` covers it.")
    if (mode := route.backend["failureMode"]).text == "failOpen":
        yield Seen("tools-fail-open", mode, "A target that fails is skipped.")


def prefixes(route: Route) -> Sightings:
    if route.kind != "mcp":
        return
    targets, mode = route.backend["targets"].sections(), route.backend["prefixMode"].text
    if mode == "always" or (len(targets) > 1 and mode != "never"):
        starts = tuple(f"{target['name'].text}_" for target in targets)
        for effect, rule in route.rules("mcpAuthorization"):
            names_a_tool = "mcp.tool.name" in rule.text and "mcp.tool.target" not in rule.text
            if names_a_tool and any(text.startswith(starts) for text in expressions.strings(rule.text)):
                name = "deny-names-prefix" if effect == "deny" else "allow-names-prefix"
                yield Seen(name, rule, "A name in it begins with a target's name.")
