"""The cases file: what to ask the agent, and what the result must be."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from labkit.errors import LabError, unknown
from stack.support.json_input import MAX_PROBLEMS_SHOWN
from stack.support.yamlfile import lines_of, load_yaml, read_text

BUNDLED = Path(__file__).with_name("cases.yaml")
FORMAT_VERSION = 1
MAX_CASES = 1000


def _one_or_many(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _state(value: Any) -> Any:
    spelled = str(value).strip().lower().replace("_", "-").replace(" ", "-")
    return spelled.removeprefix("task-state-").replace("cancelled", "canceled")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_one_or_many), Field(max_length=100)]
Count = Annotated[int, Field(gt=0), BeforeValidator(str)]  # Without `str`, `true` would count as 1.


class _Section(BaseModel):
    # A misspelt or empty key would otherwise be a check that silently never runs.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _has_a_value(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("it has no value. Give it one, or remove the key")
        return value


class ExpectedCall(_Section):
    name: Text
    args: dict[str, JsonValue] = {}
    result: dict[str, JsonValue] = {}
    fails: bool = False


def _call(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


Calls = Annotated[
    list[Annotated[ExpectedCall, BeforeValidator(_call)]],
    BeforeValidator(_one_or_many),
    Field(max_length=100),
]


def _flag_or_names(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    for spelling in (value, [value]):
        with suppress(ValidationError):
            return validate(spelling)
    raise ValueError("write true, or list the names of up to 100 tools that only read")


Reads = Annotated[bool | Annotated[list[Text], Field(max_length=100)], WrapValidator(_flag_or_names)]
State = Literal["completed", "failed", "rejected", "canceled", "input-required", "auth-required"]


class Expectation(_Section):
    state: Annotated[State, BeforeValidator(_state)] = "completed"
    tools: Calls | None = None
    other_reads: Reads = False
    answer_has: Texts = []
    answer_lacks: Texts = []
    status_has: Texts = []
    max_model_calls: Count | None = None
    max_tokens: Count | None = None


class Case(_Section):
    id: Annotated[Text, Field(max_length=100)]
    earlier: Texts = []
    ask: Text
    replies: Texts = []
    approve: Annotated[Text, Field(max_length=500)] | None = None
    deny: bool = False
    expect: Expectation

    @model_validator(mode="before")
    @classmethod
    def _one_decision(cls, value: Any) -> Any:
        if isinstance(value, dict) and "approve" in value:
            if isinstance(value["approve"], bool) or str(value["approve"]).lower() in ("yes", "no"):
                raise ValueError(
                    "`approve` takes the reason for approving, as a sentence. To refuse, write `deny: true`"
                )
            if value.get("deny"):
                raise ValueError("a case has `approve` or `deny`, not both")
        return value


class _File(_Section):
    cases: Annotated[list[Case], Field(min_length=1, max_length=MAX_CASES)]
    version: int = FORMAT_VERSION

    @model_validator(mode="after")
    def _distinct_ids(self) -> Self:
        seen = set()
        for case in self.cases:
            if case.id in seen:
                raise ValueError(f"two cases have the id {case.id!r}. Rename one")
            seen.add(case.id)
        return self


_SECTIONS: list[type[_Section]] = [_File, Case, Expectation, ExpectedCall]  # Outermost first.


def read_cases(path: Path = BUNDLED) -> list[Case]:
    return parse_cases(read_text(path), str(path))


def parse_cases(text: str, source: str = "The cases file") -> list[Case]:
    """Takes a whole file, or just its list of cases."""
    document = load_yaml(text, source)
    if document is None:
        raise LabError(f"{source} holds no cases. `labkit eval --show-cases` prints a file to start from.")
    bare_list = isinstance(document, list)
    version = document.get("version", FORMAT_VERSION) if isinstance(document, dict) else FORMAT_VERSION
    if str(version) not in ("1", "1.0"):
        raise LabError(f"{source} has version {version!r}, and this labkit reads version {FORMAT_VERSION}.")
    try:
        return _File.model_validate({"cases": document} if bare_list else document).cases
    except ValidationError as invalid:
        problems = invalid.errors()[:MAX_PROBLEMS_SHOWN]
        paths = [problem["loc"][bare_list:] for problem in problems]
        report = [
            f"{source}, line {line}: {_explain(problem)}"
            for problem, line in zip(problems, lines_of(text, paths), strict=True)
        ]
        if more := invalid.error_count() - len(problems):
            report.append(f"And {more} more.")
        raise LabError("\n".join(report)) from None


def _explain(problem: Any) -> str:
    keys = [step for step in problem["loc"] if isinstance(step, str)]
    message = problem["msg"].removeprefix("Value error, ") + "."
    match problem["type"]:
        case "extra_forbidden":
            message = str(unknown("key", keys[-1], _SECTIONS[len(keys) - 1].model_fields))
        case "model_type":
            message = f"this needs keys, such as `{next(iter(_SECTIONS[len(keys)].model_fields))}:`."
        case "string_type":
            message = "this must be text, so put the text in quotes."
    return f"{'.'.join(keys[1:] or keys)}: {message}" if keys else message
