"""The Linux calls with which a fork, already inside bubblewrap, isolates itself from the other forks."""

import ctypes
import fcntl
import os
import platform
import socket
import struct
from pathlib import Path

NOBODY = 65534
SCRATCH = "/scratch"
_NEW_MOUNTS, _NEW_IPC, _NEW_USER, _NEW_PIDS, _NEW_NETWORK = 0x20000, 1 << 27, 1 << 28, 1 << 29, 1 << 30
_MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_BIND, _MS_REC = 2, 4, 8, 4096, 16384
_PR_SET_DUMPABLE = 4
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_CAPABILITY_VERSION_3 = 0x20080522
_KEYCTL, _KEYCTL_JOIN_SESSION_KEYRING = {"x86_64": 250, "aarch64": 219}, 1
_libc = ctypes.CDLL(None, use_errno=True)


def leave_root() -> None:
    """The kernel exempts root from the process limit, and lets it write to /proc/sys from any namespace."""
    if os.getuid() == 0:
        _mount("proc", "/proc")  # bubblewrap covers parts of root's /proc, which forbids mounting another.
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        _call("prctl", _PR_SET_DUMPABLE, 1, 0, 0, 0)  # Otherwise root still owns /proc/self/uid_map.


def own_network() -> None:
    _unshare(_NEW_NETWORK)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def own_processes() -> None:
    """The next child is process 1 of a new PID namespace. It can see and signal only its descendants."""
    _unshare(_NEW_MOUNTS | _NEW_IPC | _NEW_PIDS)


def own_files(disk_mb: int) -> None:
    """Gives process 1 its own /proc and one small writable disk, then drops all its capabilities."""
    _mount("proc", "/proc", _MS_NOEXEC)
    _mount("tmpfs", SCRATCH, options=f"size={disk_mb}m,nr_inodes=20000")
    for place in ("/tmp", "/dev/shm"):
        writable = Path(SCRATCH, f".{Path(place).name}")
        writable.mkdir()
        for installed in Path(place).iterdir():  # Python itself may be under /tmp.
            (writable / installed.name).mkdir()
            _mount(str(installed), str(writable / installed.name), _MS_BIND | _MS_REC)
        _mount(str(writable), place, _MS_BIND | _MS_REC)
    _mount("devpts", "/dev/pts", options="newinstance,ptmxmode=0666,max=8")  # For a cell's `!command`.
    # In another user namespace, a cell could mount a disk of any size.
    Path("/proc/sys/user/max_user_namespaces").write_text("0")
    if number := _KEYCTL.get(platform.machine()):  # The login's keyring is inherited across namespaces.
        _libc.syscall(number, _KEYCTL_JOIN_SESSION_KEYRING, None)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def _unshare(kinds: int) -> None:
    user, group = os.getuid(), os.getgid()
    _call("unshare", _NEW_USER | kinds)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{NOBODY} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{NOBODY} {group} 1")


def _mount(source: str, target: str, flags: int = 0, options: str = "") -> None:
    flags |= _MS_NOSUID if source == "devpts" else _MS_NOSUID | _MS_NODEV
    _call("mount", source.encode(), target.encode(), source.encode(), ctypes.c_ulong(flags), options.encode())


def _call(name: str, *arguments: object) -> None:
    if getattr(_libc, name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
