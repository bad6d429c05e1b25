"""The learning management systems (LMS) that labkit works with.

- `base`: what an LMS can provide.
- `canvas`, `moodle`, `gradescope`: one system each.

To add a system, subclass `Lms` in a new module and add it to `SYSTEMS`.
"""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from labkit.grading.lms.base import Lms, Upload
from labkit.grading.lms.canvas import Canvas
from labkit.grading.lms.gradescope import Gradescope
from labkit.grading.lms.moodle import Moodle

# The first to recognise a name wins. A name from Moodle can also match Canvas's pattern.
SYSTEMS: list[Lms] = [Moodle(), Canvas(), Gradescope()]


def recognise(path: PurePosixPath, labs: Collection[str]) -> Upload | None:
    for system in SYSTEMS:
        if upload := system.recognise(path, labs):
            return upload
    return None


def is_download(paths: Iterable[PurePosixPath], labs: Collection[str]) -> bool:
    """Whether these are certainly from an LMS. One student's own file names can look like Canvas's."""
    uploads = [upload for path in paths if (upload := recognise(path, labs))]
    return any(one.certain for one in uploads) or len({one.student.name for one in uploads}) > 1
