"""What is wrong with a config, and where. The launcher turns each place into a line of the user's file."""

from stack.support.errors import ConfigError
from stack.support.sections import Place

MAX_NOTES = 30

Note = tuple[Place, str]


class InvalidConfig(ConfigError):
    def __init__(self, notes: list[Note], omitted: int = 0) -> None:
        super().__init__(notes, omitted)
        self.notes = notes
        self.omitted = omitted

    def __str__(self) -> str:
        return "the config is not valid"  # This is logged, and a note may quote a secret.
