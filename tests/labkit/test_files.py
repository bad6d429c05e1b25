import os
import stat

import pytest

from labkit.files import OutputFolder, write_output


def written(folder, content):
    with OutputFolder(folder) as out:
        out.write("a.txt", content)
    return out.notice


def kept(folder):
    return sorted(path.read_bytes() for path in folder.glob(".labkit/kept/*/a.txt"))


def test_only_what_labkit_wrote_is_replaced_without_a_copy(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"mine")
    assert str(tmp_path / ".labkit" / "kept") in written(tmp_path, b"first")
    assert written(tmp_path, b"second") == ""
    (tmp_path / "a.txt").write_bytes(b"edited")
    assert "Replaced a.txt" in written(tmp_path, b"third")
    assert kept(tmp_path) == [b"edited", b"mine"]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a.txt").touch(0o600)
    written(tmp_path, b"new")
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("a.txt")] == [0o600, 0o600]


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_kept_and_never_written_through(tmp_path, dangling):
    if not dangling:
        (tmp_path / "target").write_bytes(b"mine")
    (tmp_path / "a.txt").symlink_to("target")
    assert "Replaced a.txt" in written(tmp_path, b"new")
    (link,) = tmp_path.glob(".labkit/kept/*/*")
    assert link.readlink() == tmp_path / "target"
    assert not link.exists() if dangling else link.read_bytes() == b"mine"


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_folder_or_a_pipe_is_refused_and_the_error_says_what_was_kept(tmp_path, make):
    (tmp_path / "a.txt").write_bytes(b"mine")
    make(tmp_path / "b")
    with pytest.raises(OSError) as caught, OutputFolder(tmp_path) as out:
        out.write("a.txt", b"new")
        out.write("b", b"new")
    assert caught.value.filename == str(tmp_path / "b")
    assert ".labkit/kept" in caught.value.__notes__[0]
    assert kept(tmp_path) == [b"mine"] and not (tmp_path / "b").is_file()


def test_an_output_that_the_user_named_may_be_a_link_or_a_pipe(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"mine")
    (tmp_path / "latest").symlink_to("a.txt")
    assert "Replaced a.txt" in write_output(tmp_path / "latest", b"new")
    assert ((tmp_path / "latest").is_symlink(), kept(tmp_path)) == (True, [b"mine"])
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_output(tmp_path / "pipe", b"new")
        assert pipe.read() == b"new"
