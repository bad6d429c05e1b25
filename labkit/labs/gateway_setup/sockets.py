"""Where a stack's processes really listen, as the operating system reports it."""

import psutil

from stack.launcher import Stack

Listening = dict[str, list[tuple[str, int]]]


def listening(stack: Stack) -> Listening:
    """The hosts and ports of each running process."""
    return {
        name: sorted(
            (one.laddr[0], one.laddr[1])
            for one in psutil.Process(pid).net_connections("tcp")
            if one.laddr and one.status == psutil.CONN_LISTEN
        )
        for name, pid in sorted(stack.pids.items())
    }
