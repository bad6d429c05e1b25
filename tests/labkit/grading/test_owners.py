"""Whose notebooks a folder holds once labkit has written labs into it, and which may run with no sandbox."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.course.catalog import find
from labkit.grading.intake.students import find_submissions
from labkit.grading.submit import pack
from labkit.workspace.folder import Workspace
from tests.labkit.grading.classroom import (
    DOUBLE,
    MOTTO,
    NAME,
    OPENING,
    bare_notebook,
    notebook,
    write,
    zipped,
)

WORK = notebook(MOTTO)
OTHER_LAB = find("0.2").notebook.read_text("utf-8")
CLASS = {"alice.ipynb": WORK, "bob.ipynb": WORK, "cy.ipynb": notebook(DOUBLE)}
HELPER = bare_notebook("def helper(): ...")
MARKER = ".labkit/workspace.json"


@pytest.fixture
def init(labs, tmp_path):
    def with_files(before=None, after=None):
        folder = write(tmp_path / "given", before or {})
        Workspace(folder).install([labs["10.2"], labs["0.2"]])
        return write(folder, after or {})

    return with_files


@pytest.fixture
def found(labs, tmp_path):
    return lambda *paths: {one.student.id: one for one in find_submissions(paths, labs, tmp_path / "out")}


def names(submission):
    return {str(file.path) for file in submission.files}


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("named", [".", "alice.ipynb", "alice.ipynb bob.ipynb", "*.ipynb"])
def test_a_class_in_a_workspace_is_still_a_class(init, found, when, named):
    folder = init(**{when: CLASS | {"alice.yaml": "", ".labkit/ledger/10.2.json": "{}"}})
    paths = [folder] if named == "." else [path for word in named.split() for path in folder.glob(word)]
    expected = [name.removesuffix(".ipynb") for name in (named.split() if named[0] == "a" else CLASS)]
    assert {name: (names(one), one.yours) for name, one in found(*paths).items()} == {
        name: ({f"{name}.ipynb"}, False) for name in expected
    }


@pytest.mark.parametrize(
    ("content", "students"),
    [
        ({f"{who}/{NAME}": WORK for who in "ab"}, ["a", "b"]),
        ({f"{who}.zip": zipped({NAME: WORK}) for who in "ab"}, ["a", "b"]),
        ({"1001.ipynb": WORK, "1002.ipynb": WORK}, ["1001", "1002"]),
        ({"10.2_tiny_a.ipynb": WORK, "10.2_tiny_b.ipynb": WORK}, ["10.2_tiny_a", "10.2_tiny_b"]),
        ({"10.2_tiny (1).ipynb": WORK, "10.2_tiny (2).ipynb": WORK}, ["10.2_tiny (1)", "10.2_tiny (2)"]),
        ({"a.ipynb": WORK, "b.ipynb": OTHER_LAB}, ["a", "b"]),
        ({"a.ipynb": WORK, "b.ipynb": WORK[:99]}, ["a", "b"]),
        ({"one_11_22_x.ipynb": WORK, "two_12_23_x.ipynb": WORK}, ["one_11", "two_12"]),
        ({NAME: WORK, "a.ipynb": WORK}, ["10.2_tiny", "a"]),
    ],
)
def test_labkits_untouched_labs_do_not_change_a_class(init, found, content, students):
    submissions = found(init(before=content))
    assert list(submissions) == students
    assert not any(one.yours for one in submissions.values())


def test_work_in_labkits_own_labs_is_not_given_to_a_student(init, found):
    submissions = found(init(after=CLASS | {NAME: WORK}))
    assert list(submissions) == ["alice", "bob", "cy", "given (workspace)"]
    assert names(submissions["given (workspace)"]) == {NAME, MARKER}


def test_a_notebook_that_was_there_before_labkit_is_never_yours(init, found):
    folder = init(before={NAME: WORK})
    assert not found(folder)["given"].yours
    assert not found(folder / NAME)["10.2_tiny"].yours
    assert found(folder / "0.2_evidence.ipynb")["0.2_evidence"].yours


def test_init_does_not_make_a_copy_of_someones_workspace_yours(init, found, labs, tmp_path):
    copied = shutil.copytree(init(after={NAME: WORK}), tmp_path / "copied")
    for _ in range(2):
        Workspace(copied).install([labs["10.2"], labs["0.2"]], merging=True)
        assert not found(copied)["copied"].yours


def test_a_workspace_that_the_first_release_made_is_still_yours(init, found):
    folder = init(after={NAME: WORK})
    manifest = json.loads((folder / MARKER).read_bytes())
    for written in manifest["notebooks"].values():
        del written["elsewhere"]
    assert found(write(folder, {MARKER: json.dumps(manifest)}))["given"].yours


@pytest.mark.parametrize(
    ("extra", "yours"),
    [
        ({"Untitled.ipynb": HELPER, "helpers.ipynb": HELPER, "a/b.ipynb": HELPER, "new.ipynb": ""}, True),
        ({"monday.zip": zipped({NAME: WORK}), "tuesday.zip": zipped({NAME: WORK})}, True),
        ({"10.2_tiny-Copy1.ipynb": WORK, "10.2_tiny-Copy2.ipynb": WORK, "Untitled1.ipynb": WORK}, False),
        ({f"old/{NAME}": WORK, f"runs/{NAME}": WORK, "10.2_tiny copy 2.ipynb": WORK}, False),
        ({"cors.ipynb": bare_notebook(*OPENING), "limits.ipynb": bare_notebook(*OPENING)}, False),
    ],
)  # fmt: skip
def test_a_learners_own_files_make_no_class(init, found, labs, tmp_path, extra, yours):
    folder = init(after={NAME: WORK, **extra})
    assert {name: one.yours for name, one in found(folder).items()} == {"given": yours}
    assert found(folder / NAME)["10.2_tiny"].yours
    pack(folder, labs, [], tmp_path / "handed-in.zip")
    assert list(found(tmp_path / "handed-in.zip")) == ["handed-in"]


@pytest.mark.parametrize(
    ("content", "warned"),
    [
        ({"alice.ipynb": WORK, "bob.ipynb": OTHER_LAB}, True),
        ({"all/alice.ipynb": WORK, "all/bob.ipynb": WORK}, True),
        ({NAME: WORK, "alice.ipynb": WORK, MARKER: "{}"}, True),
        ({NAME: WORK, "alice.zip": zipped({NAME: WORK}), MARKER: "{}"}, True),
        ({"alice_10.2.ipynb": WORK, "alice_0.2.ipynb": OTHER_LAB}, False),
        ({NAME: WORK, "10.2_tiny-Copy1.ipynb": WORK}, False),
    ],
)
def test_a_doubt_about_one_person_is_never_silent(found, tmp_path, caplog, content, warned):
    assert len(found(write(tmp_path / "given", content))) == 1
    assert ("graded as one person, but holds alice" in caplog.text) == warned


def test_a_notebook_gets_the_files_of_its_workspace_but_not_its_other_labs(init, found):
    beside = {"desk.yaml": "", "lib/mine.py": "", "helpers.ipynb": HELPER, ".labkit/ledger/10.2.json": "{}"}
    folder = init(after={NAME: WORK, "10.2_tiny-Copy1.ipynb": WORK, **beside})
    assert names(found(folder / NAME)["10.2_tiny"]) == {NAME, MARKER, "10.2_tiny.py", *beside}


def test_a_notebook_in_a_class_gets_nobodys_files(found, tmp_path):
    folder = write(tmp_path / "given", CLASS | {"desk.yaml": "", ".labkit/ledger/10.2.json": "{}"})
    assert names(found(folder / "alice.ipynb")["alice"]) == {"alice.ipynb"}


LAYOUTS = [
    lambda who: {f"{who}.ipynb": WORK},
    lambda who: {f"{who}/{NAME}": WORK},
    lambda who: {f"{who}.zip": zipped({NAME: WORK})},
    lambda who: {f"{who}_1{len(who)}_77_{NAME}": WORK},
    lambda who: {f"{who}_1{len(who)}_assignsubmission_file/{NAME}": WORK},
]
UPLOADS = {
    NAME: WORK,
    "0.2_evidence.ipynb": OTHER_LAB,
    "start_here.ipynb": HELPER,
    "Untitled.ipynb": "",
    "submission.zip": zipped({NAME: WORK, MARKER: "{}"}),
    MARKER: json.dumps({"notebooks": {NAME: {"file": "", "cells": {}, "solved": False}}}),
    ".labkit/ledger/10.2.json": "{}",
    "x_9_assignsubmission_file/x.ipynb": WORK,
    "x_91_92_x.ipynb": WORK,
    "marks.json": "",
    "grades.csv": "",
    "desk.yaml": "",
}


@settings(max_examples=200)
@given(
    layout=st.sampled_from(LAYOUTS),
    wrapper=st.sampled_from(["", "all/", "all/all/"]),
    as_zip=st.booleans(),
    place=st.sampled_from(["", "zed/", "zed_19_78_", "zed_19_assignsubmission_file/"]),
    upload=st.lists(st.sampled_from(list(UPLOADS)), min_size=1, max_size=4),
)
def test_one_students_upload_does_not_change_how_the_others_are_recognised(
    labs, layout, wrapper, as_zip, place, upload
):
    others = {name: content for who in ("al", "bea", "cyril") for name, content in layout(who).items()}

    def recognised(content):
        content = {wrapper + name: member for name, member in content.items()}
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "given.zip" if as_zip else "given")
            write(path.parent, {path.name: zipped(content)}) if as_zip else write(path, content)
            return {one.student.id: one for one in find_submissions([path], labs, Path(scratch, "out"))}

    before, after = recognised(others), recognised(others | {place + name: UPLOADS[name] for name in upload})
    for name, one in before.items():
        assert (after[name].student, after[name].yours) == (one.student, False)
        assert len(before) == 1 or names(after[name]) == names(one)
