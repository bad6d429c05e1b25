"""Tells a person's own workspace from one that was handed in, which must not run without a sandbox."""

from pathlib import Path

from labkit.files import write_atomically

_CLAIM = Path(".labkit", "here")


def claim(folder: Path) -> None:
    write_atomically(folder / _CLAIM, _folder_id(folder))


def made_here(folder: Path) -> bool:
    claimed = folder / _CLAIM
    return claimed.is_file() and claimed.stat().st_size < 100 and claimed.read_bytes() == _folder_id(folder)


def _folder_id(folder: Path) -> bytes:
    # A rename keeps a folder's inode number. A copy, a clone or a zip does not.
    return str((folder / _CLAIM.parent).stat().st_ino).encode()
