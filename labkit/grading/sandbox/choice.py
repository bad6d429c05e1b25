"""Chooses the best sandbox that this machine has."""

from collections.abc import Iterable
from pathlib import Path

from labkit.grading.sandbox.bubblewrap import Bubblewrap, NoSandbox
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import Sandbox
from labkit.grading.sandbox.spawned import Spawned


def open_sandbox(limits: Limits, hidden: Iterable[Path], *, separate_users: bool = False) -> Sandbox:
    """Falls back to ordinary processes. Their `refusal` then says why other people's code must not run."""
    try:
        return Bubblewrap(limits, hidden)
    except NoSandbox as error:
        return Spawned(limits, separate_users=separate_users, refusal=error)
