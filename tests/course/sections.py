"""Runs a lab's cells in a shell of this process."""

from labkit.authoring import shell


def opened(opening, folder, monkeypatch):
    monkeypatch.setattr("labkit.notebook.session.prepare_kernel", lambda: None)  # It sets NO_PROXY.
    return shell.opened(opening, folder)
