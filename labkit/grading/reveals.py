"""What the solved edition showed for a question. The debrief is made from these."""

from pydantic import BaseModel


class Reveal(BaseModel):
    explanation: str = ""
