"""Whether the name that a learner typed is the one on a roster, however either spells it."""

import re
import unicodedata
from itertools import permutations

MAX_LENGTH = 200
MAX_WORDS = 6  # Past this, the orders in which they could be run together are too many to try.
# Letters that Unicode does not split into a plain one and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "'": "", "\u2019": ""}
)


def words(name: str) -> list[str]:
    """Without case, accents, punctuation or an email address's domain."""
    letters = unicodedata.normalize("NFKD", name.partition("@")[0] or name).casefold().translate(_PLAIN)
    unaccented = re.sub("[\u0300-\u036f]", "", letters)
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in unaccented).split()


def seed(name: str) -> str:
    """`Jane Doe` and `DOE, Jane` inherit the same deployment. Numbers keep their order."""
    found = words(name)
    return " ".join(sorted(word for word in found if word.isalpha()) + [w for w in found if not w.isalpha()])


def same_person(typed: str, on_roster: str) -> bool:
    """Canvas runs a name together, surname first: `doejane`. One side may leave out a middle name."""
    ours, theirs = words(typed), words(on_roster)
    return bool(ours) and (_spells(ours, "".join(theirs)) or _spells(theirs, "".join(ours)))


def _spells(parts: list[str], whole: str) -> bool:
    if "".join(parts) == whole:
        return True
    if len(parts) > MAX_WORDS or not all(part.isalpha() for part in parts):  # `group 1 2` is not `group 21`.
        return False
    if any("".join(order) == whole for order in permutations(parts)):
        return True
    first, *middle, last = parts if len(parts) > 2 else ["", ""]
    return bool(middle) and whole in (first + last, last + first)
