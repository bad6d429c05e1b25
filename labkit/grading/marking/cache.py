"""Caches each finished run, so that an interrupted batch resumes and a regrade runs only what changed."""

import hashlib
import json
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

import labkit
import stack
from labkit.files import write_atomically

Model = TypeVar("Model", bound=BaseModel)


class RunCache:
    def __init__(self, folder: Path, *, fresh: bool) -> None:
        self.ran: dict[str, type] = {}  # The kind of each result, by its key.
        self.reused: dict[str, type] = {}
        self._folder, self._fresh = folder, fresh
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        folder.mkdir(parents=True, exist_ok=True)

    def get_or_run(
        self,
        kind: type[Model],
        inputs: Any,
        run: Callable[[], Model],
        reusable: Callable[[Model], bool] = bool,
    ) -> Model:
        """`inputs` is all that the run depends on, except labkit. Only a `reusable` result is reused."""
        key = hashlib.sha256(json.dumps([_code_version(), inputs], sort_keys=True).encode()).hexdigest()
        path = self._folder / f"{key[:32]}.json"
        with self._locks[key]:
            if key in self.ran or not self._fresh:
                with suppress(FileNotFoundError, ValidationError):
                    cached = kind.model_validate_json(path.read_bytes())
                    if reusable(cached):
                        if key not in self.ran:
                            self.reused[key] = kind
                        return cached
            result = run()
            write_atomically(path, result.model_dump_json().encode())
            self.ran[key] = kind
            return result

    def counts(self, kind: type[BaseModel]) -> tuple[int, int]:
        """How many results of this kind came from a run, and how many from the cache."""
        return list(self.ran.values()).count(kind), list(self.reused.values()).count(kind)


@cache
def _code_version() -> str:
    """This is also the version of the stored format: another labkit never reads these files."""
    digest = hashlib.sha256(sys.version.encode())
    for package in (labkit, stack):
        for path in sorted(Path(package.__path__[0]).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.hexdigest()
