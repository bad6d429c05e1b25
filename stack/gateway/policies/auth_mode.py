"""`mode`, which `jwtAuth` and `apiKey` share: what becomes of a caller whose credential is missing or bad."""

from typing import Literal

from pydantic import Field, field_validator

from stack.gateway.schema import Section


class AuthSettings(Section):
    mode: Literal["strict", "optional", "permissive"] = Field(None, validate_default=True)

    @field_validator("mode", mode="before")
    @classmethod
    def _spelled_out(cls, mode: object) -> object:
        if mode is None:
            raise ValueError(
                "is required here. Left out, agentgateway takes it as `optional`, which lets in every caller "
                "who sends no credential. Write `mode: strict`"
            )
        return mode

    def warning(self) -> str | None:
        return {
            "optional": "`mode: optional` lets in every caller who sends no credential",
            "permissive": "`mode: permissive` lets in every caller, even with a bad credential",
        }.get(self.mode)

    def refuses(self, credential: str | None) -> bool:
        """Whether to refuse a caller whose credential is missing or not valid."""
        return self.mode == "strict" or (self.mode == "optional" and credential is not None)
