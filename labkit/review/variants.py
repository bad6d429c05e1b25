"""A variant is a lab's question with other values. docs/writing-labs.md describes its file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from labkit.course.catalog import Entry
from labkit.course.editions import learner_edition
from labkit.course.questions import Choice, Number, Option, Question, Several, WithOptions
from labkit.errors import LabError
from labkit.review.sections import opening_and_predictions
from stack.support.yamlfile import read_yaml


class _Case(BaseModel):
    """Every other key is a value for the `$name`s in the recipe."""

    model_config = ConfigDict(extra="allow")
    expect: list[str] | str | int
    after: str | None = None


class _Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")
    prompt: str
    why: str
    cases: list[_Case] = Field(min_length=1)
    edit: dict[str, str] = {}
    request: str | None = None
    options: dict[str, str] | None = None
    observe: str | None = None


_FILE = TypeAdapter(dict[str, list[_Recipe]])


@dataclass(frozen=True)
class Variant:
    question: Question
    cells: list[str]  # The lab's opening first, and the reveal last.
    request: str  # The code that the learner may read before answering.
    observe: str | None  # An expression that stands in for the question's own `observe`.
    written_for: Any  # The outcome that the explanation describes. It never decides who is right.
    after: str | None  # A question of the lab that this variant would give away.


def variants_file(entry: Entry) -> Path:
    return entry.notebook.parent / "variants" / f"{entry.notebook.stem}.yaml"


def variants_of(entry: Entry) -> dict[str, list[Variant]]:
    """Each question's variants, in the order in which they are asked. A lab need not have any."""
    if not (path := variants_file(entry)).exists():
        return {}
    try:
        recipes = _FILE.validate_python(read_yaml(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise LabError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    opening, sections = opening_and_predictions(learner_edition(entry))
    found: dict[str, list[Variant]] = {}
    for name, listed in recipes.items():
        question, cells = entry.lab.question(name), sections.get(name, [])
        try:
            found[name] = [
                _variant(question, opening, cells, one, case) for one in listed for case in one.cases
            ]
        except LabError as error:
            raise LabError(f"{path}: {name}: {error}") from None
    return found


def _variant(original: Question, opening: list[str], own: list[str], recipe: _Recipe, case: _Case) -> Variant:
    def filled(text: str) -> str:
        return Template(text).safe_substitute(case.model_extra or {})

    if len(own) < (1 if recipe.request else 2):
        raise LabError("The notebook has no request and reveal for this question.")
    *before, reveal = own
    # A request of the variant's own does not meet what the section's earlier cells did to the stack.
    cells = [*before[:-1], "lab.stack.reset()", filled(recipe.request)] if recipe.request else before
    edited = cells
    for old, new in recipe.edit.items():
        if not any(old in source for source in edited):
            raise LabError(f"No cell of this question holds {old!r}.")
        edited = [source.replace(old, filled(new)) for source in edited]
    changed = [new for old, new in zip(cells[:-1], edited, strict=False) if old != new]
    question = _question(original, recipe, case, filled)
    return Variant(
        question,
        [*opening, *edited, reveal],
        "\n\n".join([*changed, edited[-1]]).strip(),
        recipe.observe and filled(recipe.observe),
        question.parse(case.expect),
        case.after,
    )


def _question(original: Question, recipe: _Recipe, case: _Case, filled: Callable[[str], str]) -> Question:
    """It has none of the original's notes, because they explain another request."""
    labels = {one.key: one.label for one in original.options} if isinstance(original, WithOptions) else {}
    options = [Option(filled(key), filled(label)) for key, label in (recipe.options or labels).items()]
    texts: dict[str, Any] = {"prompt": filled(recipe.prompt), "explanation": filled(recipe.why), "points": 0}
    if recipe.observe is None and isinstance(original, WithOptions):
        return replace(original, options=options, **texts)
    if recipe.observe is None and isinstance(original, Number):
        return replace(original, notes={}, too_low="", too_high="", at_most=None, **texts)
    fields: dict[str, Any] = texts | {
        "id": original.id,
        "observe": lambda outcome: outcome,
        "show": original.show,
    }
    if isinstance(case.expect, int):
        return Number(**fields)
    return (Several if isinstance(case.expect, list) else Choice)(options=options, **fields)
