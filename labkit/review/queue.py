"""Which wrong predictions are left to ask, and in which order. It is kept in a file of its own."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, NonNegativeInt, ValidationError

from labkit.errors import LabError
from labkit.files import write_atomically
from labkit.review.mistakes import Mistake

REVIEW_FILE = Path(".labkit", "review.json")


class Item(BaseModel):
    locked_at: AwareDatetime  # Of the wrong prediction. After a lab is reset, a new mistake starts afresh.
    tries: NonNegativeInt = 0
    turn: int = 0  # The lowest is asked first.
    retired: bool = False


class _Content(BaseModel):
    version: Literal[1] = 1
    items: dict[str, Item] = {}

    def item(self, mistake: Mistake) -> Item:
        item = self.items.get(mistake.key)
        return item if item and item.locked_at == mistake.locked_at else Item(locked_at=mistake.locked_at)


class Queue:
    def __init__(self, workspace: Path) -> None:
        self.path = workspace / REVIEW_FILE

    def waiting(self, mistakes: Iterable[Mistake]) -> list[tuple[Mistake, Item]]:
        content = self._read()
        pairs = [(mistake, item) for mistake in mistakes if not (item := content.item(mistake)).retired]
        return sorted(pairs, key=lambda pair: pair[1].turn)

    def note(self, mistake: Mistake, right: bool | None) -> None:
        """A right answer retires the item. A wrong one, or a skip (None), sends it behind the others."""
        try:
            self.path.parent.mkdir(exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                content = self._read()
                content.items[mistake.key] = item = content.item(mistake)
                item.turn = max(other.turn for other in content.items.values()) + 1
                item.tries += right is not None
                item.retired |= bool(right)
                write_atomically(self.path, content.model_dump_json(indent=1).encode())
        except OSError as error:
            raise LabError(f"Cannot save to {self.path}: {error.strerror}.") from None

    def _read(self) -> _Content:
        if not self.path.exists():
            return _Content()
        try:
            return _Content.model_validate_json(self.path.read_text("utf-8-sig", "replace"))
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("version",):
                raise LabError(f"{self.path} was written by a newer labkit. Upgrade to open it.") from None
            raise LabError(
                f"{self.path} is damaged. Delete it to start the review again: it holds no marks."
            ) from None
