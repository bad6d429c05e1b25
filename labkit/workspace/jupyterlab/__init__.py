"""Opens a workspace in JupyterLab, and gives its labs their buttons there.

overrides.json      two defaults: nothing is fetched from the network, and closing a lab stops its stack
static/             the front end, as plain JavaScript modules
labextensions/      the few lines with which JupyterLab loads those
server, actions     the server extension that the front end calls, and what each call does
terminal            puts `labkit` on the PATH of JupyterLab's terminals
labkit.json         turns the server extension on when something else starts the server, as JupyterHub does

A widget bridge such as ipylab lives only as long as its kernel, and its commands act on whichever document
has the focus. Resuming, saving and the start page need neither of those to hold, so this is an extension.
"""

import os
from pathlib import Path


def open_in_jupyterlab(workspace: Path, notebook: str, passed_on: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    here = Path(__file__).parent
    os.chdir(workspace)
    options = [
        f"--LabApp.default_url=/lab/tree/{notebook}",
        f"--LabApp.app_settings_dir={here}",
        "--LabApp.extension_manager=readonly",
        # Some ways to install a package, such as `pip install --target`, leave Jupyter's folders out.
        f"--LabApp.extra_labextensions_path={here / 'labextensions'}",
        f"--ServerApp.jpserver_extensions={__name__}.server=True",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in passed_on:
        options.append("--allow-root")  # As in a container. It still listens on loopback, behind a token.
    LabApp.launch_instance([*options, *passed_on])
