"""The ways in which a task can fail. Only these sentences reach a caller; exception text goes to the log."""

from typing import Literal

Bound = Literal["model_calls", "model_timeout", "tool_timeout", "session_tokens"]


class TaskFailure(Exception):
    """Ends the task as FAILED. The sentence is for a person, and the metadata for a program."""

    def __init__(self, sentence: str, **metadata: object) -> None:
        super().__init__(sentence)
        self.metadata = metadata


class BoundExceeded(TaskFailure):
    def __init__(self, bound: Bound, sentence: str) -> None:
        super().__init__(sentence, bound=bound)


def interrupted(by: str) -> TaskFailure:
    return TaskFailure(
        f"The task was interrupted by {by}. A write took effect only if its result is in the history.",
        error="interrupted",
    )
