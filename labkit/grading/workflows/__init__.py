"""GitHub Actions workflows: one for a student's repository, and one that grades a class."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader

from labkit.errors import LabError
from labkit.files import OutputFolder

# GitHub's own expressions use Jinja's usual brackets.
_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "."), variable_start_string="<<", variable_end_string=">>",
    keep_trailing_newline=True, trim_blocks=True,
)  # fmt: skip


def write_workflow(repository: Path, kind: Literal["student", "class"], shards: int = 1) -> str:
    """Returns what to tell the user."""
    name, source = f".github/workflows/labkit-{kind}.yml", _installed_from()
    text = _TEMPLATES.get_template(f"{kind}.yml.jinja").render(shards=shards, source=source)
    path = repository / name
    if kind == "student" and path.exists() and path.read_text("utf-8-sig") != text:
        raise LabError(f"{path} is there already, and differs. Delete it to get a new one.")
    with OutputFolder(repository) as folder:
        folder.write(name, text.encode())
    to_do = " Set the repository variable LABKIT_SOURCE to labkit's address: git+https://HOST/OWNER/REPO."
    return f"Wrote {path}.{'' if source else to_do} {folder.notice}".strip()


def _installed_from() -> str:
    """The git address and commit that pip or uv recorded, if a runner can reach it too."""
    origin = json.loads(distribution("a2a-gateway-lab").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin and re.fullmatch(r"https://[\w./-]+", origin["url"]):
        return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return ""
