import difflib
from collections.abc import Iterable

from stack.support.errors import StackError


class LabError(StackError):
    """Bad input to labkit. Like any StackError, it is shown as a message and never as a traceback."""


def unknown(kind: str, name: object, known: Iterable[str]) -> LabError:
    names = list(known)
    close = difflib.get_close_matches(str(name), names, n=1)
    remedy = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
    return LabError(f"There is no {kind} {name!r}. {remedy}")
