"""The values that a learner added to their config. A fresh name cannot find an extra value that it allows."""

import re
from dataclasses import dataclass

from labkit.course.probes import matching, values_named_in
from labkit.labs.capstone import faults

MOST_TRIED = 30


@dataclass(frozen=True)
class NamedValues:
    texts: list[str]  # Each fits in a header. Those of the sound deployment are left out, to save time.
    statuses: list[int]

    @classmethod
    def of(cls, learner: str, config: str) -> "NamedValues":
        sound = values_named_in(faults.deployment(learner, [])["config"])
        texts = [text for text in values_named_in(config) if text not in sound]
        statuses = sorted({int(status) for status in re.findall(r"\b[45]\d\d\b", config)})
        return cls(matching(texts, "[!-~]{1,200}")[:MOST_TRIED], statuses[:MOST_TRIED])

    @property
    def paths(self) -> list[str]:
        return matching(self.texts, r"/[\w./:-]*")
