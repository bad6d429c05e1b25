# /// script
# requires-python = ">=3.11"
# ///
"""Writes and checks the tested versions at the end of pyproject.toml.

    uv run .ci/pins.py update                  after a dependency was added, removed or given new bounds
    uv run .ci/pins.py update --upgrade        to move every pin to the newest version; -P NAME moves one
    uv run .ci/pins.py check                   what CI runs

The header above keeps uv from installing the project first, which fails while a pin is out of bounds.
"""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

PLATFORMS = (
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
OLDEST_MACOS = "13.0"
START = "# Tested versions. `uv run .ci/pins.py update` writes everything from here to the end of the file.\n"


class Failed(Exception):
    pass


class Project:
    """A copy of pyproject.toml in an empty folder, where no older uv.lock can steer uv."""

    def __init__(self, text: str, folder: Path) -> None:
        self.folder = folder
        self.settings = tomllib.loads(text)
        (folder / "pyproject.toml").write_text(text, "utf-8")

    @property
    def pythons(self) -> list[str]:
        bounds = re.fullmatch(r">=3\.(\d+),<3\.(\d+)", self.settings["project"]["requires-python"])
        if not bounds:
            raise Failed("Write requires-python as >=3.A,<3.B, so that each Python can be checked.")
        return [f"3.{minor}" for minor in range(int(bounds[1]), int(bounds[2]))]

    @property
    def pins(self) -> list[str]:
        extras = self.settings["project"].get("optional-dependencies", {})
        return extras.get("tested", []) + extras.get("tested-dev", [])

    @property
    def build_pins(self) -> list[str]:
        return self.settings.get("tool", {}).get("uv", {}).get("build-constraint-dependencies", [])

    def write(self, name: str, lines: Iterable[str]) -> str:
        (self.folder / name).write_text("\n".join(lines), "utf-8")
        return name

    def uv(self, *arguments: str) -> list[str]:
        """Runs a command that prints requirements."""
        done = subprocess.run(
            [
                os.environ.get("UV", "uv"),
                *arguments,
                "--quiet",
                "--no-header",
                "--no-annotate",
                "-o",
                "out.txt",
            ],
            cwd=self.folder,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise Failed(done.stderr.strip())
        return (self.folder / "out.txt").read_text("utf-8").splitlines()

    def resolve(self, *arguments: str, prefer: Iterable[str]) -> list[str]:
        """Resolves for every system at once. uv keeps the versions that it finds in its output file."""
        self.write("out.txt", prefer)
        return self.uv("pip", "compile", "--universal", "--python-version", self.pythons[0], *arguments)


def versions(requirements: Iterable[str]) -> set[str]:
    """Leaves the markers out, since each version of uv spells them in its own way."""
    return {line.partition(";")[0].strip() for line in requirements}


def updated(text: str, folder: Path, options: list[str]) -> str:
    old = Project(text, folder)
    by_hand = text.partition(START)[0].rstrip()
    project = Project(by_hand, folder)
    everything = project.resolve("pyproject.toml", "--group", "dev", *options, prefer=old.pins)
    runtime = project.resolve("pyproject.toml", "-c", project.write("all.txt", everything), prefer=everything)
    # hatchling asks for `editables` when uv installs a clone.
    backend = project.write("build.txt", [*project.settings["build-system"]["requires"], "editables"])
    build = project.resolve(backend, *options, prefer=old.build_pins)
    return (
        f"{by_hand}\n\n{START}"
        "# uv resolves all extras together, so `uv run` keeps to these without being asked for them.\n"
        f"[project.optional-dependencies]\n{_array('tested', runtime)}"
        f"{_array('tested-dev', (line for line in everything if line not in runtime))}"
        f"\n[tool.uv]\n{_array('build-constraint-dependencies', build)}"
    )


def _array(key: str, lines: Iterable[str]) -> str:
    return f"{key} = [\n" + "".join(f'    "{line}",\n' for line in lines) + "]\n"


def faults(project: Project) -> Iterator[str]:
    # `uv export` resolves as `uv run` does, and lists what that would install.
    used = project.uv("export", "--no-hashes", "--no-emit-project")
    for version in sorted(versions(used) - versions(project.pins)):
        yield f"{version} has no pin. Run: uv run .ci/pins.py update"
    for version in sorted(versions(project.pins) - versions(used)):
        yield f"{version} is pinned, and nothing needs it. Run: uv run .ci/pins.py update"
    build = project.resolve(project.write("build.txt", project.build_pins), prefer=[])
    # uv has now seen the list of files of each package, so the rest needs no network.
    options = ("--only-binary", ":all:", "--no-deps", "--offline")
    for platform, python, lines in itertools.product(PLATFORMS, project.pythons, (used, build)):
        target = ("--python-platform", platform, "--python-version", python)
        try:
            project.uv("pip", "compile", project.write("in.txt", lines), *options, *target)
        except Failed as error:
            yield f"Python {python} on {platform} cannot install from wheels alone:\n{error}"


def main(arguments: list[str], path: Path) -> str | None:
    """Returns what is wrong."""
    text = path.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        try:
            match arguments:
                case ["update", *options]:
                    path.write_text(text := updated(text, Path(folder), options), "utf-8", newline="\n")
                case ["check"]:
                    pass
                case _:
                    return __doc__
            project = Project(text, Path(folder))
            if found := list(faults(project)):
                return "\n".join(found)
        except Failed as error:
            return str(error)
    pythons = ", ".join(project.pythons)
    print(
        f"{len(project.pins)} pins install from wheels on {len(PLATFORMS)} platforms with Python {pythons}."
    )
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], Path(__file__).parents[1] / "pyproject.toml"))
