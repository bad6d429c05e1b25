"""`ai.promptGuard`: look at the text going to a model or coming back, and pass, mask or reject it."""

from collections.abc import Sequence
from typing import Literal

from multidict import CIMultiDict

from stack.gateway.exchange import Body, Exchange, ProxyError, Response, Runtime, processing_failed
from stack.gateway.policies.guard_regex import RegexGuard
from stack.gateway.policies.guard_text import Text
from stack.gateway.policies.guard_webhook import WebhookFailed, WebhookGuard
from stack.gateway.policies.transformations import ChangeableHeader
from stack.gateway.schema import HeaderValue, Section, Status

Phase = Literal["Request", "Response"]


class RejectionHeaders(Section):
    add: dict[ChangeableHeader, HeaderValue] = {}
    set: dict[ChangeableHeader, HeaderValue] = {}
    remove: list[ChangeableHeader] = []


class Rejection(Section):
    status: Status = 403
    body: str = "The request was rejected due to inappropriate content"
    headers: RejectionHeaders = RejectionHeaders()

    def reply(self) -> Response:
        headers = {**self.headers.add, **self.headers.set}
        kept = CIMultiDict(
            {name: value for name, value in headers.items() if name not in self.headers.remove}
        )
        return Response(self.status, kept, Body(self.body.encode()))


class GuardSettings(Section):
    unsupported = "openAIModeration bedrockGuardrails googleModelArmor azureContentSafety"
    one_of = ("regex", "webhook")
    regex: RegexGuard | None = None
    webhook: WebhookGuard | None = None
    rejection: Rejection = Rejection()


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
    guards: Sequence[GuardSettings], phase: Phase, texts: list[Text], exchange: Exchange, runtime: Runtime
) -> bool:
    """Run the guards in order, each on what the one before left. Returns whether any masked something."""
    masked = False
    for guard in guards:
        rejection = None
        if guard.regex:
            action = await guard.regex.check(texts)
            rejection = guard.rejection.reply() if action == "Reject" else None
        elif guard.webhook:
            try:
                action, rejection = await guard.webhook.check(phase, texts, exchange, runtime)
            except WebhookFailed:
                if guard.webhook.failure_mode == "failClosed":
                    raise processing_failed("prompt guard failed") from None
                action = "FailOpen"
        runtime.count_guard(phase, action)
        if rejection:
            raise Rejected("regex" if guard.regex else "webhook", rejection)
        masked |= action == "Mask"
    return masked
