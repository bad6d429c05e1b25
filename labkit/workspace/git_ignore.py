"""Keeps an instructor's own notebooks, ledgers and manifest out of the repository of a handout.

The rules stay on this machine. A student who clones the repository can still commit their work.
"""

import os
import re
import subprocess
from pathlib import Path

from labkit.errors import LabError
from labkit.files import is_plain_file, write_atomically
from labkit.workspace.handout import HANDOUT

_BEGIN = "# labkit: git takes only the handout. `labkit init --no-hand-out` removes these lines."
_END = "# labkit: end"
_OURS = [
    "[0-9]*.[0-9]*_*.ipynb",
    "[0-9]*.[0-9]*_*.py",
    "start_here.ipynb",
    "review.ipynb",
    "glossary.md",
    "variants/",
    "marks/",
    "submission.zip",
    ".ipynb_checkpoints/",
    ".labkit/*",
]


def ignore_own_work(folder: Path, ignoring: bool) -> None:
    path, prefix, names = folder / ".gitignore", "", [*_OURS, ".gitignore"]
    if os.path.lexists(path) and not (is_plain_file(path) and _BEGIN in _text(path)):
        # This one is the user's and may be tracked, so rules in it would reach the students.
        if (place := _private_rules(folder)) is None:
            if ignoring:
                raise LabError(
                    f"{path} is not labkit's. Run `git init` in {folder} first, or remove that file."
                )
            return
        (path, prefix), names = place, _OURS
    begin = f"{_BEGIN} /{prefix}\n"  # One repository may hold several handouts.
    rules = [*(f"/{prefix}{name}" for name in names), f"!/{prefix}{HANDOUT.as_posix()}/", _END]
    others = re.sub(f"{re.escape(begin)}.*?{_END}\n?", "", _text(path), flags=re.DOTALL).splitlines()
    if lines := others + [begin.rstrip("\n"), *rules] * ignoring:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "\n".join([*lines, ""]).encode(errors="surrogateescape"))
    else:
        path.unlink(missing_ok=True)


def _private_rules(folder: Path) -> tuple[Path, str] | None:
    """The repository's own list of rules, which is never cloned, and the folder's path as a pattern."""
    command = ["git", "rev-parse", "--git-path", "info/exclude", "--show-prefix"]
    try:
        answer = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    path, prefix = os.fsdecode(answer).splitlines()
    return folder / path, re.sub(r"[*?\[\\]", r"\\\g<0>", prefix)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "surrogateescape") if path.exists() else ""
