"""Where the `labkit` command begins."""

import sys
from contextlib import suppress


def main() -> None:
    if sys.argv[1:2] == ["up"]:
        from stack.launcher import StackError, warm_up

        with suppress(StackError):  # The command reports it.
            warm_up(["model"])  # Every service needs most of its libraries, which can load while ours do.
    from labkit import cli

    cli.main()


if __name__ == "__main__":
    main()
