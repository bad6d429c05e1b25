"""Runs the warm parent under bubblewrap, where it sees only Python and the system's programs."""

import importlib.util
import os
import shutil
import site
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import labkit
import stack
from labkit.course.catalog import NOTEBOOKS
from labkit.errors import LabError
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import ENVIRONMENT, WorkerProcess, kill_tree

_SCRATCH = "/scratch"  # Where each process mounts its own writable disk.
_EMPTY_CERT_DIR = "/etc/certificates"
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"]
_SYSTEM += ["/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts"]
_ETC = {
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "nsswitch.conf": "hosts: files\npasswd: files\n",
    "passwd": "learner:x:65534:65534::/scratch:/bin/sh\n",
}
_PACKAGES = [Path(labkit.__file__).parent, Path(stack.__file__).parent]


class NoSandbox(LabError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"This may be other people's code, and there is no sandbox to run it in: {cause}.\n"
            "On Debian or Ubuntu, including under WSL 2: sudo apt install bubblewrap\n"
            "On Ubuntu 24.04, also: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
            "On macOS, use a Linux virtual machine, or the workflow from `labkit workflow`.\n"
            "If it is your own work, add --no-sandbox, which runs it with all your files, network and rights."
        )


class Bubblewrap:
    confined = True
    refusal: LabError | None = None

    def __init__(self, limits: Limits, hidden: Iterable[Path] = ()) -> None:
        """The bundled solutions and `hidden` are not visible, even inside a folder that Python needs."""
        if sys.platform != "linux":
            raise NoSandbox("the sandbox needs Linux")
        if (program := shutil.which("bwrap")) is None:
            raise NoSandbox("bubblewrap is not installed")
        _compile_once()
        self._limits = limits
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, far_end = socket.socketpair()
        zygote = [sys.executable, "-P", "-m", "labkit.grading.sandbox.zygote", limits.model_dump_json()]
        with far_end, tempfile.TemporaryDirectory() as etc:
            self._process = subprocess.Popen(
                [program, *_isolation(), *_files(Path(etc), [NOTEBOOKS, *hidden]), "--", *zygote],
                stdin=far_end.fileno(),
                stdout=self._log,
                stderr=self._log,
                env=_environment(),
                start_new_session=True,
            )
            far_end.close()
            if not self._control.recv(1):
                cause = self._last_log_line()
                self.close()
                raise NoSandbox(f"bubblewrap is installed and cannot work here ({cause})")

    @contextmanager
    def worker_group(self) -> Iterator[Callable[[], WorkerProcess]]:
        """The workers of one group share a loopback, and nothing else."""
        with self._request(self._control) as group:
            yield lambda: self._start(group)
        if self._process.poll() is not None:  # The sandbox died, so the submission is not to blame.
            raise LabError(
                f"The sandbox ended ({self._last_log_line()}). The same command carries on from here."
            )

    def close(self) -> None:
        if self._process.poll() is None:
            kill_tree(psutil.Process(self._process.pid))
        self._process.wait()
        self._control.close()
        self._log.close()

    def _start(self, group: socket.socket) -> WorkerProcess:
        with self._request(group) as channel:
            with suppress(ConnectionError):
                ready, credentials, _, _ = channel.recvmsg(1, socket.CMSG_SPACE(12))
                if ready:
                    process = psutil.Process(struct.unpack("iII", credentials[0][2])[0])
                    return WorkerProcess(
                        process, channel.makefile("rb"), channel.makefile("wb"), self._limits
                    )
            raise LabError(f"The sandbox could not start a process: {self._last_log_line()}")

    def _request(self, parent: socket.socket) -> socket.socket:
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with theirs, suppress(ConnectionError):  # If the parent is dead, `_start` reports it.
            socket.send_fds(parent, [b"?"], [theirs.fileno()])
        return ours

    def _last_log_line(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"


def _isolation() -> list[str]:
    apart = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    if os.getuid() == 0:  # The zygote needs these only to become the user nobody, which it does first.
        user = ["--cap-drop", "ALL"]
        user += [word for name in ("SYS_ADMIN", "SETUID", "SETGID") for word in ("--cap-add", f"CAP_{name}")]
    else:
        user = ["--unshare-user"]
    return [*apart, *user, "--hostname", "sandbox", "--as-pid-1", "--new-session", "--die-with-parent"]


def _files(etc: Path, hidden: Iterable[Path]) -> list[str]:
    # A checkout is not shown whole: an instructor may well keep the class's work in it.
    program = Path(sys.executable)
    pythons = {sys.prefix, sys.base_prefix, str(program.resolve().parents[1])}
    while program.is_symlink():  # A virtual environment's Python links to other installations.
        program = Path(os.path.normpath(program.parent / program.readlink()))
        pythons.add(str(program.parents[1]))
    needed = [Path(python, part) for python in pythons for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    needed += [*_libraries(), *_PACKAGES]
    shown: list[Path] = []
    for path in sorted([*(Path(name) for name in _SYSTEM), *needed]):
        if path.exists() and not any(map(path.is_relative_to, shown)):
            shown.append(path)

    options = ["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", _SCRATCH]
    options += ["--dir", "/etc", "--dir", _EMPTY_CERT_DIR]
    for path in shown:
        options += [word for parent in path.parents[-2::-1] for word in ("--dir", str(parent))]
        options += ["--ro-bind", str(path), str(path)]
    for name, content in _ETC.items():
        (etc / name).write_text(content, "utf-8")
        (etc / name).chmod(0o644)
        options += ["--ro-bind", str(etc / name), f"/etc/{name}"]
    covered: list[Path] = []
    for secret in sorted({path.resolve() for path in hidden if path.exists()}):
        if any(map(secret.is_relative_to, covered)) or any(p.is_relative_to(secret) for p in needed):
            continue
        covered.append(secret)
        for path in shown:
            if secret.is_relative_to(path.resolve()):
                place = str(path / secret.relative_to(path.resolve()))
                cover = ["--tmpfs", place, "--remount-ro"] if secret.is_dir() else ["--ro-bind", os.devnull]
                options += [*cover, place]
    return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


def _libraries() -> list[Path]:
    folders = [
        *site.getsitepackages(),
        *(p for p in sys.path if p.endswith(("site-packages", "dist-packages"))),
    ]
    return [Path(folder) for folder in dict.fromkeys(folders)]


def _environment() -> dict[str, str]:
    ours = [path for path in _libraries() if str(path) not in site.getsitepackages()]
    ours += [_PACKAGES[0].parent] if _PACKAGES[0].parent not in _libraries() else []
    return ENVIRONMENT | {
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(map(str, ours)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "HOME": _SCRATCH,
        "TMPDIR": _SCRATCH,
        "LANG": "C.UTF-8",
        # No public site can be reached, and httpx would load every public CA for each new client.
        "SSL_CERT_DIR": _EMPTY_CERT_DIR,
        "LABKIT_START_METHOD": "fork",
    }


def _compile_once() -> None:
    """An install may have no .pyc files yet, and the sandbox cannot save the ones that it makes."""
    spec = importlib.util.find_spec("mcp")
    if sys.dont_write_bytecode or not (spec and spec.origin and spec.cached):
        return
    if os.access(spec.origin, os.W_OK) and not Path(spec.cached).exists():
        load = "from labkit.grading.worker.warm import warm; warm()"
        subprocess.run([sys.executable, "-P", "-c", load], capture_output=True)
