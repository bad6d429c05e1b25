"""Run JavaScript against the official A2A client, which npm installs once into a cache outside the repo."""

import json
import os
import subprocess

from tests.npm import TIMEOUT_S, installed

VERSION = "1.3.0"


def a2a_js_folder(version=VERSION):
    """A folder whose node_modules has @a2a-js/sdk and Express, for its server. Skips if npm fails."""
    return installed(f"a2a-js-sdk-{version}-express-5", f"@a2a-js/sdk@{version}", "express@5")


def run_with_a2a_js(source, *arguments, version=VERSION, env=None):
    """Run an ES module and return the JSON that it prints. Its arguments are `process.argv.slice(1)`."""
    folder = a2a_js_folder(version)
    command = ["node", "--input-type=module", "--eval", source, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True, timeout=TIMEOUT_S
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
