"""Imported once by the fork server, so that every service it forks starts with its libraries loaded."""

import gc
import importlib
from contextlib import suppress

from stack.launcher.catalog import CORE, SERVICES

gc.disable()  # Imports make little garbage, and collecting during them is a fifth of their time.
for module in ("stack.launcher.child", *(SERVICES[name].module for name in CORE)):
    with suppress(Exception):  # The service imports it again, and then the user is told why it fails.
        importlib.import_module(module)
gc.freeze()
gc.enable()
