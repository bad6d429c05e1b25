"""The parent of the warm kernels imports this module, for its effect."""

import atexit
import os

from labkit.grading.worker.warm import warm

warm(
    ["pandas", "pandas.io.formats.html", "ipywidgets", "matplotlib.figure", "matplotlib.backends.backend_svg"]
)
atexit.register(os._exit, 0)  # Unloading all of that would take a second, after the command has ended.
