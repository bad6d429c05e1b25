"""One run of the agentgateway binary. Its own log is the only report of what it has done."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from stack.support.errors import ConfigError, StackError

# Many other variables would override the config. These find programs, certificates and cloud credentials.
_INHERITED = re.compile("PATH|HOME|SYSTEMROOT|TEMP|TMPDIR|(SSL_CERT|AWS|AZURE|GOOGLE)_.*")
# These modules log the events below, so they keep their level whichever one the config sets.
_LEVELS = (
    "agentgateway::state_manager=debug,agentgateway::store::binds=warn,agent_core::readiness=info,"
    "agentgateway::management::hyper_helpers=info"
)
# The config can add a second field named `scope`, so only the start of a line tells.
_REQUEST = re.compile(rb'\{"level":"info","time":"[^"]*","scope":"request"[,}]')
_READY = "marking server ready"
_RELOADED = "Config reloaded successfully"
_NOT_RELOADED = "Failed to reload config: "
_CANNOT_LISTEN = "failed to start bind listener"


class Program:
    def __init__(
        self,
        binary: str,
        config: Path,
        level: str,
        variables: Mapping[str, str],
        on_request: Callable[[bytes], None],
        on_death: Callable[[int], None],
    ) -> None:
        self.requests_logged = 0
        self._config, self._on_request, self._on_death = config, on_request, on_death
        self._loop = asyncio.get_running_loop()
        self._outcome: asyncio.Future[StackError | None] = self._loop.create_future()
        self._running = False
        # A start that fails says `ready` too. Only one that works reaches the metrics page, its last step.
        self._steps_left = {"ready", "stats"}
        self._unparsed: list[str] = []
        self._busy_port: str | None = None
        environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        environment |= {"LOG_FORMAT": "json", "RUST_LOG": f"{level},{_LEVELS}", **variables}
        # Interrupting a cell signals the kernel's whole group, and agentgateway would then shut down.
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        self._process = subprocess.Popen(
            [binary, "--file", str(config)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._process.pid
        threading.Thread(target=self._read, daemon=True).start()

    async def wait_until_ready(self) -> None:
        await self._verdict()
        self._running = True

    async def reload(self, text: str) -> None:
        self._outcome = self._loop.create_future()
        # It is written in place, because agentgateway stops watching a replaced file for a moment.
        self._config.write_text(text, "utf-8")
        await self._verdict()

    def stop(self) -> None:
        self._running = False
        self._process.terminate()
        self._process.wait()

    def kill(self) -> None:
        self._running = False
        self._process.kill()
        self._process.wait()

    async def _verdict(self) -> None:
        error = await self._outcome
        port, self._busy_port = self._busy_port, None
        if error:
            raise error
        if port:  # agentgateway only logs this, and carries on without the listener.
            raise PortInUse(f"Cannot listen on port {port}. Stop the program that has it, or use another.")

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if _REQUEST.match(line):
                self._on_request(line)
                self.requests_logged += 1
                continue
            try:
                entry = dict(json.loads(line))
            except (ValueError, TypeError):
                entry = {}
            self._loop.call_soon_threadsafe(self._note, entry, line.decode("utf-8", "replace"))
        self._loop.call_soon_threadsafe(self._ended, self._process.wait())

    def _note(self, entry: dict[str, Any], line: str) -> None:
        message = str(entry.get("message", ""))
        if message.startswith(_NOT_RELOADED):  # It may quote a secret, so the launcher logs it.
            self._decide(ConfigError(message.removeprefix(_NOT_RELOADED)))
        elif not entry and self._running and " panicked at " in line:
            sys.stderr.write(line)
            self._decide(Panic("agentgateway crashed on it, and was started again with the old config"))
        elif not entry and not self._running:
            self._unparsed.append(line)
        elif entry.get("level") != "debug":
            sys.stderr.write(line)
        if message == _CANNOT_LISTEN:
            self._busy_port = entry["address"].rpartition(":")[2]
        elif message == _RELOADED:
            self._decide(None)
        elif (step := "ready" if _READY in message else entry.get("component")) in self._steps_left:
            self._steps_left.remove(step)
            if not self._steps_left:
                self._decide(None)

    def _ended(self, status: int) -> None:
        if self._running:
            self._on_death(status)
        cause = "".join(self._unparsed).strip().removeprefix("Error: ")
        self._decide(ConfigError(cause) if cause else StackError(f"agentgateway ended with status {status}."))

    def _decide(self, error: StackError | None) -> None:
        if not self._outcome.done():
            self._outcome.set_result(error)


class Panic(ConfigError):
    """The part of agentgateway that loads configs has ended. The rest runs on, and would load no other."""


class PortInUse(StackError):
    """The config was loaded, but one of its listeners is not open."""
