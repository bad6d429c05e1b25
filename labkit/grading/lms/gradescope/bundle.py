"""Builds the zip that Gradescope asks for. It carries this very labkit, so nothing has to be published."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from importlib.metadata import metadata
from pathlib import Path

import labkit
import stack
from labkit.course.catalog import NOTEBOOKS, Entry


def autograder_zip(labs: Mapping[str, Entry], rubric: Path | None) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for script in ("setup.sh", "run_autograder"):
            member = zipfile.ZipInfo(script)
            member.create_system, member.external_attr = 3, 0o100755 << 16  # An executable on Unix.
            archive.writestr(member, Path(__file__).with_name(script).read_text("utf-8"))
        package = metadata("a2a-gateway-lab")
        archive.writestr("requires-python", package["Requires-Python"])
        archive.writestr("requirements.txt", "\n".join(_tested(package.get_all("Requires-Dist", []))))
        if rubric:
            archive.writestr("rubric.yaml", rubric.read_bytes())
        for name, path in _files(labs):
            archive.writestr(name, path.read_bytes())
    return content.getvalue()


def _tested(requirements: list[str]) -> Iterator[str]:
    """Asks for the extra `tested` too, so that a rebuilt image marks as the first one did."""
    return (re.sub(r"(;| and) extra == .tested.$", "", line) for line in requirements)


def _files(labs: Mapping[str, Entry]) -> Iterator[tuple[str, Path]]:
    for package in (Path(labkit.__path__[0]), Path(stack.__path__[0])):
        for path in sorted(package.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts and not path.is_relative_to(NOTEBOOKS):
                yield path.relative_to(package.parent).as_posix(), path
    for entry in labs.values():
        folder = "labs" if entry.own_module else "notebooks"
        for part in (entry.notebook, entry.solution, entry.own_module, entry.private_checks):
            if part and part.exists():
                yield f"{folder}/{part.relative_to(entry.notebook.parent).as_posix()}", part
