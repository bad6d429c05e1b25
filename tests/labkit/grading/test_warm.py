import importlib

import pytest

from labkit.grading.worker.warm import IMPORTED_LATE


@pytest.mark.parametrize("module", IMPORTED_LATE)
def test_each_module_that_is_loaded_early_exists(module):
    """`warm` ignores a missing one, so a dependency that renamed it would only make grading slower."""
    importlib.import_module(module)
