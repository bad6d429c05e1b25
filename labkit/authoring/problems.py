"""A rule yields texts. Each says what is wrong, and what to do about it."""

import textwrap
import traceback
from collections.abc import Iterator

from labkit.course.trial import Step
from stack.support.errors import StackError

Problems = Iterator[str]


class Advice(str):
    """The lab works without this. The bundled labs must follow it, and an instructor's own need not."""


class ToPaste(str):
    """Lines for the solution file. They are printed with no margin, because YAML reads indentation."""


def block(text: object) -> str:
    """Code or an outcome, set apart from the sentences around it."""
    return "\n" + textwrap.indent(str(text).strip("\n"), "    ") + "\n"


def step_block(step: Step) -> str:
    return block(f"probe:  {step.probe}\ntried:  {step.tried}\ngot:    {step.got}\nwanted: {step.wanted}")


def described(error: BaseException) -> str:
    """One line, with the place in the author's own files if the error passed through them."""
    text = str(error) if isinstance(error, StackError) else f"{type(error).__name__}: {error}"
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for one in filter(None, (error, error.__context__))
        for frame, line in traceback.walk_tb(one.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("own_lab_")
    ]
    return text + "".join(places[-1:])


def cell_named(source: str) -> str:
    first = source.strip().partition("\n")[0]
    return f"The cell that begins `{first[:70]}`"
