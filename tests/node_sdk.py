"""Run JavaScript against the official A2A client, which npm installs once into a cache outside the repo."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.browser import require

VERSION = "1.3.0"
TIMEOUT_S = 120


def a2a_js_folder(version=VERSION):
    """A folder whose node_modules has @a2a-js/sdk and Express, for its server. Skips if npm fails."""
    npm = shutil.which("npm")
    require(npm and shutil.which("node"), "node and npm are not installed")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "a2a-gateway-lab" / f"a2a-js-sdk-{version}-express-5"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not (folder / "installed").exists():
            options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
            fail_fast = ["--fetch-retries=0", "--fetch-timeout=30000"]
            command = [npm, "install", *options, *fail_fast, f"@a2a-js/sdk@{version}", "express@5"]
            done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
            require(done.returncode == 0, f"npm could not install @a2a-js/sdk: {done.stderr[:300]}")
            (folder / "installed").touch()
    return folder


def run_with_a2a_js(source, *arguments, version=VERSION, env=None):
    """Run an ES module and return the JSON that it prints. Its arguments are `process.argv.slice(1)`."""
    folder = a2a_js_folder(version)
    command = ["node", "--input-type=module", "--eval", source, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True, timeout=TIMEOUT_S
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
