"""Opens a workspace in JupyterLab.

overrides.json changes two defaults: nothing is fetched from the network, and closing a lab stops its stack.
"""

import os
from pathlib import Path


def open_in_jupyterlab(workspace: Path, notebook: str, passed_on: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    os.chdir(workspace)
    options = [
        f"--LabApp.default_url=/lab/tree/{notebook}",
        f"--LabApp.app_settings_dir={Path(__file__).parent}",
        "--LabApp.extension_manager=readonly",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in passed_on:
        options.append("--allow-root")  # As in a container. It still listens on loopback, behind a token.
    LabApp.launch_instance([*options, *passed_on])
