"""A policy is one field of `Policies`, and is never accepted and ignored."""

from typing import Annotated
from unittest.mock import Mock

import pytest

from stack.gateway.backends.choice import Backends, BackendSettings
from stack.gateway.policies import AppliedBy, Policies, chain


def test_one_field_adds_a_policy():
    class Extended(Policies):
        delay: Annotated[str | None, AppliedBy(lambda settings, forward, runtime: (settings, forward))] = None

    assert chain(Extended(delay="1s"), "backend", Mock()) == ("1s", "backend")


def test_a_policy_that_nothing_applies_stops_every_route_from_loading():
    class Extended(Policies):
        delay: str | None = None

    with pytest.raises(ValueError, match="not enough values"):
        chain(Extended(), "backend", Mock())


def test_every_policy_that_is_left_to_the_backend_is_read_by_one():
    read = set()

    class Recorder:
        def __getattr__(self, name):
            read.add(name)

    backends = [
        {"mcp": {"targets": [{"name": "a", "mcp": {"host": "http://localhost:8000/mcp"}}]}},
        {"ai": {"name": "a", "provider": {"openAI": {}}, "hostOverride": "localhost:11434"}},
    ]
    Backends("route", list(map(BackendSettings.model_validate, backends)), Recorder(), Mock())
    assert read == {name for name, field in Policies.model_fields.items() if not field.metadata[0].step}
