"""The labs that can be graded, and how one is serialised for a worker."""

import importlib
from dataclasses import replace
from pathlib import Path

from labkit.course.catalog import Entry, entries, module_from, own_entries
from labkit.course.lab import Lab
from labkit.errors import LabError


def gradable_labs(own_folder: Path | None) -> dict[str, Entry]:
    """An instructor's labs are loaded now, so that a fault in one stops the run before it starts."""
    own = own_entries(own_folder) if own_folder else {}
    for entry in own.values():
        if entry.lab and not entry.notebook.exists():
            raise LabError(f"{entry.own_module} has no notebook {entry.notebook.name} beside it.")
        load_lab(serialise_lab(entry, private=True))
    return entries() | own


def serialise_lab(entry: Entry, *, private: bool) -> dict[str, str]:
    if entry.own_module is None:
        return {"import": entry.bundled_module}
    sources = {"id": entry.id, "module": entry.own_module.read_text("utf-8-sig")}
    if private and entry.private_checks.exists():
        sources["checks"] = entry.private_checks.read_text("utf-8-sig")
    return sources


def private_exercises(entry: Entry) -> list[str]:
    """The exercises that a student cannot try, because only the instructor has their check."""
    marked = load_lab(serialise_lab(entry, private=True)).exercises
    pairs = zip(load_lab(serialise_lab(entry, private=False)).exercises, marked, strict=True)
    return [public.id for public, used in pairs if public.check is None or public.check is not used.check]


def load_lab(sources: dict[str, str]) -> Lab:
    if "import" in sources:
        return importlib.import_module(sources["import"]).LAB
    lab: Lab = module_from(sources["module"], f"The module of lab {sources['id']}").LAB
    if "checks" not in sources:
        return lab
    checks = getattr(module_from(sources["checks"], f"The checks file of lab {lab.id}"), "CHECKS", None)
    if not isinstance(checks, dict):
        raise LabError(f'The checks file of lab {lab.id} must define CHECKS = {{"exercise_id": check}}.')
    private = {name: replace(lab.exercise(name), check=check) for name, check in checks.items()}
    return replace(lab, exercises=[private.get(exercise.id, exercise) for exercise in lab.exercises])
