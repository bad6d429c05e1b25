"""A new LMS needs one class and one entry in the list."""

from pathlib import Path, PurePosixPath

from labkit.grading import lms
from labkit.grading.lms.base import Lms, Upload
from labkit.grading.marks import Student
from tests.labkit.grading.classroom import DOUBLE, MOTTO, notebook, write


class Campus(Lms):
    gradebook = "campus.txt"

    def recognise(self, path, labs):
        if path.name.count("~") != 2:
            return None
        name, number, file = path.name.split("~")
        return Upload(Student(id=name, name=name, campus_id=number), PurePosixPath(file), certain=True)

    def export(self, results, file_names):
        lines = [f"{one.student.campus_id} {one.student.name} {one.score:g}" for one in results.standings]
        yield self.gradebook, "\n".join(lines).encode()


def test_a_new_lms_is_recognised_exported_and_regraded_by_its_own_id(grade, monkeypatch):
    monkeypatch.setattr(lms, "SYSTEMS", [*lms.SYSTEMS, Campus()])
    write(Path("class"), {"ann~1~x.ipynb": notebook(MOTTO), "bo~2~x.ipynb": notebook(DOUBLE)})
    write(Path("late"), {"anne~1~x.ipynb": notebook(MOTTO, DOUBLE)})
    assert grade("class").exit_code == grade("late").exit_code == 0
    assert Path("marks/campus.txt").read_text().splitlines() == ["1 anne 6", "2 bo 4"]
