"""`authorization`: now that we know who is calling, may they make this request?"""

from typing import Annotated, Any

from pydantic import BeforeValidator

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.expressions import Cel
from stack.gateway.schema import Section


class Rule(Section):
    one_of = ("allow", "deny", "require")
    allow: Cel | None = None
    deny: Cel | None = None
    require: Cel | None = None


class Rules(Section):
    rules: list[
        Annotated[Rule, BeforeValidator(lambda rule: {"allow": rule} if isinstance(rule, str) else rule)]
    ]

    def warning(self) -> str | None:
        return None if self.rules else "an empty list of `rules` allows everything"

    def permit(self, exchange: Exchange, **variables: Any) -> bool:
        """A rule that cannot be evaluated is false. So a failing `deny` lets a caller in."""
        for rule in self.rules:
            if rule.deny and rule.deny.holds(exchange, **variables):
                return False
            if rule.require and not rule.require.holds(exchange, **variables):
                return False
        allows = [rule.allow for rule in self.rules if rule.allow]
        return not allows or any(allow.holds(exchange, **variables) for allow in allows)


class Authorization:
    def __init__(self, rules: Rules, forward: Handler, runtime: Runtime) -> None:
        self._rules = rules
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        if not self._rules.permit(exchange):
            raise ProxyError(403, "Authorization", "authorization failed")
        return await self._forward(exchange)
