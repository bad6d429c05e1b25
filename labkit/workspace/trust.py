"""Jupyter shows a notebook's diagrams and frames only while the file matches the user's signature."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import nbformat
from jupyter_core.paths import jupyter_data_dir
from nbformat.sign import NotebookNotary

from labkit.files import write_atomically


def write_keeping_trust(path: Path, content: bytes) -> None:
    """The new notebook is signed only if the old one was. It must hold no outputs from anywhere else."""
    before = path.read_bytes()
    write_atomically(path, content)
    if not Path(jupyter_data_dir(), "nbsignatures.db").exists():
        return
    with suppress(OSError, ValueError, AttributeError, TypeError, sqlite3.Error, nbformat.ValidationError):
        notary = NotebookNotary(data_dir=jupyter_data_dir())
        with closing(notary.store):
            if notary.check_signature(nbformat.v4.reads(before)):
                notary.sign(nbformat.v4.reads(content))
