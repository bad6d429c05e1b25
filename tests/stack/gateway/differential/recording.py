"""Holds the bundled gateway to what the real one did. docs/contributing.md says how to record again."""

import json
from pathlib import Path

from stack.launcher import MODELLED_VERSION

FOLDER = Path(__file__).parents[3] / "fixtures" / f"agentgateway-{MODELLED_VERSION}"


class Recording:
    """One test module's file. Each line holds a test's name, a label and what agentgateway did."""

    def __init__(self, module, rewriting):
        self.rewriting = rewriting
        self._file = FOLDER / f"{module.removeprefix('test_')}.jsonl"
        rows = map(json.loads, self._file.read_bytes().splitlines()) if self._file.exists() else []
        self.tests = {}
        for test, label, value in rows:
            self.tests.setdefault(test, {})[label] = value

    def save(self, tests_in_module):
        kept = [test for test in tests_in_module if test in self.tests]
        rows = ([test, label, value] for test in kept for label, value in self.tests[test].items())
        FOLDER.mkdir(exist_ok=True)
        self._file.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows), "ascii")


class Real:
    """What agentgateway did in one test. A label names one observation, and is unique in the test."""

    def __init__(self, recording, test, is_running):
        self.is_running = is_running  # Whether the gateway under test is the real one.
        self.compared = 0
        self._rewriting = recording.rewriting
        if recording.rewriting:
            recording.tests[test] = {}
        self._did = recording.tests.get(test, {})

    def did(self, label, seen):
        """Returns agentgateway's value. With --record, `seen` is that value, and is kept."""
        if self._rewriting:
            assert label not in self._did, f"two observations have the label {label!r}"
            self._did[label] = _plain(seen)
        assert label in self._did, f"{label!r} has no recording"
        self.compared += 1
        return self._did[label]

    def same(self, label, seen):
        assert _plain(seen) == self.did(label, seen), label

    def differs(self, label, seen, ours):
        """A deliberate difference, which docs/gateway.md lists. The bundled gateway must do `ours`."""
        real = self.did(label, seen)
        assert real != _plain(ours), f"{label}: this is no longer a difference"
        assert _plain(seen) == (real if self.is_running else _plain(ours)), label


def _plain(value):
    return json.loads(json.dumps(value))
