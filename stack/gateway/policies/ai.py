"""`ai`: which API a path speaks, model aliases and the prompt guards. The `ai` backend applies it."""

import re
from fnmatch import fnmatchcase
from typing import Literal

from stack.gateway.policies.prompt_guard import PromptGuard
from stack.gateway.schema import Section


def _size(pattern: str) -> int:
    return len(pattern.encode())


class AiSettings(Section):
    unsupported = "defaults overrides transformations prompts promptCaching"
    routes: dict[str, Literal["completions", "responses", "passthrough", "models"]] = {}
    model_aliases: dict[str, str] = {}
    prompt_guard: PromptGuard = PromptGuard()

    def api_of(self, path: str) -> str:
        suffixes = [suffix for suffix in self.routes if suffix != "*" and path.endswith(suffix)]
        return self.routes.get(max(suffixes, key=len, default="*"), "completions")

    def resolve(self, model: str) -> str:
        """An exact alias wins, then the longest pattern."""
        if model in self.model_aliases:
            return self.model_aliases[model]
        if "\n" in model:  # agentgateway's `*` does not match a line break.
            return model
        # Only `*` is special in an alias, so fnmatch's other two wildcards are escaped.
        patterns = [
            alias for alias in self.model_aliases if fnmatchcase(model, re.sub(r"[?[]", r"[\g<0>]", alias))
        ]
        return self.model_aliases[max(patterns, key=_size)] if patterns else model
