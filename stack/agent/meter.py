"""Counts what one invocation spends, and stops it at the call cap or at the session's token budget."""

from stack.agent.completions import Completion, usage_metadata
from stack.agent.failures import BoundExceeded, TaskFailure
from stack.agent.model import ModelClient, OnText
from stack.agent.record import TaskRecord
from stack.agent.settings import Settings
from stack.protocols.chat_stream import TokenUsage
from stack.support.json_input import Json


class InvocationMeter:
    def __init__(self, model: ModelClient, settings: Settings, record: TaskRecord) -> None:
        self.record = record
        self._model = model
        self._settings = settings
        self._calls = 0

    async def call_model(
        self, messages: list[Json], tools: list[Json], on_text: OnText | None = None
    ) -> Completion:
        self.check()
        self.charge(1, TokenUsage())  # Count the call first, so that a failed or cancelled one counts too.
        reply = await self._model.complete(messages, tools, on_text)
        self.charge(0, reply.usage)
        if reply.finish_reason in ("length", "content_filter") or not (reply.calls or reply.text.strip()):
            raise TaskFailure(
                "The model stopped before it had given a whole answer.", error="model_reply_broken"
            )
        return reply

    def check(self) -> None:
        """A call's cost is known only afterwards, so the budget refuses the next call, not the costly one."""
        cap, budget = self._settings.a2a_max_llm_calls, self._settings.max_tokens_per_session
        if self._calls >= cap:
            raise BoundExceeded(
                "model_calls", f"The agent reached its limit of {cap} model calls for one message."
            )
        if budget and (used := self.record.session.tokens_used) >= budget:
            raise BoundExceeded(
                "session_tokens", f"This session has used {used} tokens, and its budget is {budget}."
            )

    def charge(self, calls: int, usage: TokenUsage) -> None:
        self._calls += calls
        with self.record.change():
            self.record.session.charge(usage.prompt_tokens + usage.completion_tokens)
            totals = self.record.task.metadata.get_or_create_struct("usage")
            for name, amount in {"modelCalls": calls, **usage_metadata(usage)}.items():
                totals.fields[name].number_value += amount
