#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
source="$(cd "$(dirname "$0")" && pwd)"
home="${LABKIT_HOME:-/opt/labkit}"

command -v bwrap >/dev/null || { apt-get update && apt-get install -y bubblewrap; }
command -v uv >/dev/null || python3 -m pip install uv

# Submissions run as other users. They can read the code, and not the solutions or the checks.
umask 022
mkdir -p "$home"
UV_PYTHON_INSTALL_DIR="$home/python" uv venv --python "$(cat "$source/requires-python")" "$home/venv"
uv pip install --python "$home/venv" --compile-bytecode --link-mode copy -r "$source/requirements.txt"
cp -r "$source/labkit" "$source/stack" "$source/notebooks" "$home"
chmod -R a+rX "$home/labkit" "$home/stack"
chmod 700 "$home/notebooks" "$source"
"$home/venv/bin/python" -m compileall -q "$home/labkit" "$home/stack"
