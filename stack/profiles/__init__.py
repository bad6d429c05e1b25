"""The gateway configs that ship with the lab.

open.yaml       three listeners, one prompt guard and no authentication
secured.yaml    the same, with TLS, credentials and a guard on answers
"""

from pathlib import Path

from stack.support.errors import StackError

PROFILES = ("open", "secured")


def profile_path(name: str) -> Path:
    if name not in PROFILES:
        raise StackError(f"There is no profile {name!r}. Choose {' or '.join(PROFILES)}.")
    return Path(__file__).with_name(f"{name}.yaml")
