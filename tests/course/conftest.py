from functools import cache

import pytest

from labkit.authoring.draft import Draft

_read_once = cache(Draft)


@pytest.fixture
def draft(entry, request, monkeypatch):
    monkeypatch.setattr("labkit.notebook.session.prepare_kernel", lambda: None)  # It sets NO_PROXY.
    draft = _read_once(entry, thorough=request.config.getoption("--thorough"))
    draft.counts.clear()
    return draft
