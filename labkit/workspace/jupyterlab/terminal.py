"""Makes `labkit` a command in JupyterLab's terminals."""

import os
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_AFTER_THE_PROFILE = """exec /bin/sh -c 'PATH="$PATH:$LABKIT_SCRIPTS" exec "$LABKIT_SHELL"'"""


def put_labkit_on_path(settings: Mapping[str, Any]) -> None:
    """Its folder comes last, so that it hides no other command."""
    if (terminals := settings.get("terminal_manager")) is None:
        return
    scripts, (shell, *options) = sysconfig.get_path("scripts"), terminals.shell_command
    terminals.extra_env["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), scripts])
    # A login shell reads /etc/profile, which on Debian replaces PATH.
    if options == ["-l"] and Path(shell).name in ("sh", "dash", "bash", "zsh", "fish"):
        terminals.extra_env |= {"LABKIT_SCRIPTS": scripts, "LABKIT_SHELL": shell}
        terminals.shell_command = [shell, "-l", "-c", _AFTER_THE_PROFILE]
