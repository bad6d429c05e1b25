"""The one spelling of a typed name from which its team and its faults are drawn."""

import re
import unicodedata

MAX_LENGTH = 200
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
