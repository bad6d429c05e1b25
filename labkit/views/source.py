"""The source code of the stack, as it is installed. A workspace has no copy of it."""

from importlib.resources import files

from labkit.errors import LabError
from labkit.views.base import View, code, folded, stacked, text


def source(*paths: str) -> View:
    """Each file, folded under its name. A path is written as in `stack/gateway/policies/cors.py`."""
    return stacked(map(_file, paths))


def _file(path: str) -> View:
    file = files("stack").joinpath(path.removeprefix("stack/"))
    if not file.is_file():
        raise LabError(f"The installed stack has no file {path}.")
    return folded(path, text(f"Installed at {file}") + code(file.read_text("utf-8")))
