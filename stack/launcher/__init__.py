"""Starts, stops and controls the services. Importing this package imports none of them."""

from stack.launcher.process import warm_up
from stack.launcher.stack import Stack

__all__ = ["Stack", "warm_up"]
