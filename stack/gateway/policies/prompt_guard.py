"""`ai.promptGuard`: look at the text going to a model or coming back, and pass, mask or reject it."""

from collections.abc import Sequence
from typing import Literal

from stack.gateway.exchange import Body, Exchange, ProxyError, Response, Runtime
from stack.gateway.policies.guard_regex import RegexGuard
from stack.gateway.policies.guard_text import Texts
from stack.gateway.policies.guard_webhook import WebhookGuard
from stack.gateway.policies.header_modifiers import HeaderModifier
from stack.gateway.schema import Section, Status

Phase = Literal["Request", "Response"]


class Rejection(Section):
    status: Status = 403
    body: str = "The request was rejected due to inappropriate content"
    headers: HeaderModifier = HeaderModifier()

    def reply(self) -> Response:
        reply = Response(self.status, body=Body(self.body.encode()))
        self.headers.apply(reply.headers)
        return reply


class GuardSettings(Section):
    unsupported = "openAIModeration bedrockGuardrails googleModelArmor azureContentSafety"
    one_of = ("regex", "webhook")
    regex: RegexGuard | None = None
    webhook: WebhookGuard | None = None
    rejection: Rejection = Rejection()

    async def check(
        self, phase: Phase, texts: Texts, exchange: Exchange, runtime: Runtime
    ) -> tuple[str, Response | None]:
        """What the guard did, and the reply if it rejected. A webhook writes its own."""
        if self.webhook:
            return await self.webhook.check(phase, texts, exchange, runtime)
        action = await self.regex.check(texts) if self.regex else "Allow"
        return action, self.rejection.reply() if action == "Reject" else None


class PromptGuard(Section):
    request: list[GuardSettings] = []
    response: list[GuardSettings] = []
    streaming: Literal["Disabled", "Enabled"] | None = None

    def warning(self) -> str | None:
        if self.response and self.streaming is None:
            return (
                "`streaming` is left out, so a caller who asks for a stream skips every response guard. "
                "Write `streaming: Enabled`"
            )
        return None


class Rejected(ProxyError):
    def __init__(self, kind: str, reply: Response) -> None:
        super().__init__(reply.status, "Guardrail", f"request rejected by {kind} guardrail")
        self.reply = reply


async def run_guards(
    guards: Sequence[GuardSettings], phase: Phase, texts: Texts, exchange: Exchange, runtime: Runtime
) -> None:
    """Run the guards in order, each on what the one before left."""
    for guard in guards:
        action, rejection = await guard.check(phase, texts, exchange, runtime)
        runtime.count_guard(phase, action)
        if rejection:
            raise Rejected("regex" if guard.regex else "webhook", rejection)
