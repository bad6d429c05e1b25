"""Rules that need only the text of a lab. The other rules rely on them to find its cells."""

import ast
import dis
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from labkit.authoring.draft import Draft
from labkit.authoring.problems import Advice, Problems, cell_named
from labkit.course.editions import check_call
from labkit.course.lab import Lab
from labkit.course.questions import Choice
from labkit.review.sections import opening_and_predictions


def frame(draft: Draft) -> Problems:
    """How the notebook opens and closes."""
    lab, cells, code = draft.lab, draft.notebook.cells, draft.code
    try:
        nbformat.validate(draft.notebook)
    except nbformat.ValidationError as error:
        yield f"The notebook is not valid: {error.message}. Open it in JupyterLab and save it."
    tagged = [cell.source.strip() for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    if not tagged == code[:1] == ["answers = {}"]:
        yield "The first code cell must be `answers = {}`, and the only one with the tag `parameters`."
    if (start := f'labkit.start("{lab.id}", answers)') not in "".join(code[1:2]):
        yield f"The second code cell must hold `lab = {start}`."
    opening, title = cells[0].source if cells else "", f"# {lab.id} {lab.title}"
    if not opening.startswith(title):
        yield Advice(f"Begin the notebook with `{title}`, as the module names the lab.")
    if f"{lab.minutes} minutes" not in opening:
        yield Advice(f"Say in the first cell that the lab takes {lab.minutes} minutes, as the module does.")
    if code[-1:] != ["lab.progress()"]:
        yield Advice("End with a cell `lab.progress()`, which shows students what is left to do.")
    for source in code:
        if re.search(r"\bsleep\(", source):
            yield Advice(f"{cell_named(source)} sleeps. `stack.advance_clock(seconds)` takes no time.")


def questions(draft: Draft) -> Problems:
    """Each is asked once, revealed later, and answered in the solution file."""
    code, names = "\n".join(draft.code), [question.id for question in draft.lab.questions]
    asked, revealed = (re.findall(rf'lab\.{verb}\("(\w+)"', code) for verb in ("ask", "reveal"))
    for name in dict.fromkeys(asked + revealed):
        if name not in names:
            yield f"The notebook uses the question {name}. Add it to `questions` in LAB, or remove its cells."
    for name in names:
        ask, reveal = f'lab.ask("{name}"', f'lab.reveal("{name}"'
        if (asked.count(name), revealed.count(name)) != (1, 1) or code.index(ask) > code.index(reveal):
            yield f"The notebook needs one cell `{ask})` and, later, one cell `{reveal}, ...)`."
        if name not in draft.solution.predictions:
            yield f"Add an answer to {name} under `predictions` in {draft.entry.solution.name}."
    if asked != names and sorted(asked) == sorted(names):
        yield Advice(f"List `questions` in LAB as the notebook asks them: {', '.join(asked)}.")


def exercises(draft: Draft) -> Problems:
    for exercise in draft.exercises:
        call = check_call(exercise.id)
        if [source.endswith(call) for source in draft.code if call in source] != [True]:
            yield f"Exactly one cell must hold `{call}`, as its last line."
        if exercise.check is None:
            yield f"Nothing marks {exercise.id}. Give it a `check`, or add it to the private CHECKS."
        if len(exercise.hints) < 2:
            yield Advice(f"Give {exercise.id} two or more hints, unless this is an exam.")
    known = [exercise.id for exercise in draft.exercises]
    for name in re.findall(r'lab\.check\("(\w+)"', "\n".join(draft.code)):
        if name not in known:
            yield f"The notebook checks {name}. Add it to `exercises` in LAB, or remove its cell."


def notes(draft: Draft) -> Problems:
    """Each wrong choice has its own explanation."""
    for question in draft.lab.questions:
        for option in question.options if isinstance(question, Choice) else []:
            if not option.note and option.key != draft.solution.predictions.get(question.id):
                yield Advice(
                    f"Give the wrong option {option.key!r} of {question.id} a note that corrects it."
                )


def evidence(draft: Draft) -> Problems:
    """Otherwise, cells that run out of order would hand a reveal the evidence of another request."""
    assigned: Counter[str] = Counter()
    for source in draft.code:
        try:
            assigned.update(_assigned_in(source))
        except SyntaxError as error:
            yield f"{cell_named(source)} is not valid Python: {error.msg}, on its line {error.lineno}."
    _, sections = opening_and_predictions(draft.notebook)
    for source in (source for source in draft.code if "lab.reveal(" in source):
        if (names := evidence_of(source)) is None:
            yield f"{cell_named(source)} must hold only `lab.reveal(...)`. Move the rest to the cell above."
        elif source not in [cells[-1].strip() for cells in sections.values() if cells]:
            yield f"{cell_named(source)} must come after its `lab.ask`, and before the next one."
        for name in names or []:
            if assigned[name] != 1 or name in ("lab", "stack", "http", "urls"):
                yield (
                    f"{cell_named(source)} is handed `{name}`. "
                    "Keep the evidence in a variable that its request cell sets, and no other cell."
                )


def ids(lab: Lab, others: Iterable[Lab]) -> Problems:
    """One file of answers may serve every lab, so an id belongs to one of them."""
    owners = {name: other.id for other in others if other.id != lab.id for name in _ids_in(other)}
    for name, count in Counter(_ids_in(lab)).items():
        if not name.isidentifier() or name != name.lower():
            yield f"The id {name!r} must be a Python name in lower case, such as `first_burst`."
        if count > 1:
            yield f"The id {name} is used {count} times in this lab. Rename all but one."
        if name in owners:
            yield f"Lab {owners[name]} also has the id {name}. Rename one of them."


RULES = (frame, questions, exercises, notes, evidence)


def evidence_of(reveal: str) -> list[str] | None:
    """What a reveal's cell hands over. None if the cell does anything else."""
    with suppress(SyntaxError):
        match ast.parse(reveal).body:
            case [ast.Expr(value=ast.Call(args=arguments))]:
                return [ast.unparse(argument) for argument in arguments[1:]]
    return None


def _assigned_in(source: str) -> set[str]:
    python = TransformerManager().transform_cell(source)  # A cell may hold magics.
    steps = dis.get_instructions(compile(python, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))
    return {step.argval for step in steps if re.fullmatch("(STORE|DELETE)_(NAME|GLOBAL)", step.opname)}


def _ids_in(lab: Lab) -> list[str]:
    return [question.id for question in lab.questions] + [exercise.id for exercise in lab.exercises]
