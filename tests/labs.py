"""Helpers for tests that run labs or the command line."""

import subprocess
import sys

import psutil

from labkit.course.catalog import entries

LABS = list(entries().values())


def labkit(*arguments, **options):
    command = [sys.executable, "-m", "labkit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8", timeout=600, **options)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
