"""Packages that npm installs once into a cache outside the repo."""

import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.browser import require

TIMEOUT_S = 120


def installed(name, *packages):
    """The folder of this name, whose node_modules has the packages. Skips if npm fails."""
    npm = shutil.which("npm")
    require(npm and shutil.which("node"), "node and npm are not installed")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "a2a-gateway-lab" / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not (folder / "installed").exists():
            options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
            fail_fast = ["--fetch-retries=0", "--fetch-timeout=30000"]
            command = [npm, "install", *options, *fail_fast, *packages]
            done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
            require(done.returncode == 0, f"npm could not install {packages[0]}: {done.stderr[:300]}")
            (folder / "installed").touch()
    return folder
