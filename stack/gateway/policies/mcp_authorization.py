"""`mcpAuthorization`: the rules of `authorization`, asked about one tool, prompt or resource at a time.

The MCP backend asks twice: to leave a tool out of the list, and again when it is called, because a
client can call a name that it was never shown.
"""

from stack.gateway.exchange import Exchange
from stack.gateway.policies.authorization import Rules


class McpRules(Rules):
    def permit_use(self, exchange: Exchange, kind: str, target: str, name: str) -> bool:
        """`name` is the target's own name for it, without the gateway's prefix."""
        return self.permit(exchange, mcp={kind: {"name": name, "target": target}})
