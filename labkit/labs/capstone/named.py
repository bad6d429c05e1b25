"""What a learner wrote into their config. No fresh name can find one more value that it allows."""

import re
from dataclasses import dataclass

from labkit.course.probes import values_named_in
from labkit.labs.capstone import faults

MOST_TRIED = 30


@dataclass(frozen=True)
class Named:
    texts: list[str]  # Each fits in a header. Those of the sound deployment are left out, to save time.
    statuses: list[int]

    @classmethod
    def of(cls, learner: str, config: str) -> "Named":
        sound = values_named_in(faults.deployment(learner, [])["config"])
        texts = [text for text in values_named_in(config) if text not in sound]
        statuses = sorted({int(status) for status in re.findall(r"\b[45]\d\d\b", config)})
        return cls(
            [text for text in texts if re.fullmatch(r"[!-~]{1,200}", text)][:MOST_TRIED],
            statuses[:MOST_TRIED],
        )

    def matching(self, pattern: str) -> list[str]:
        return [text for text in self.texts if re.fullmatch(pattern, text)]

    @property
    def paths(self) -> list[str]:
        return self.matching(r"/[\w./:-]*")
