"""Serves the checker, for an agent that runs outside the notebook."""

import threading
from contextlib import closing, suppress

from labkit.labs.first_agent.checker import Checker

PORT = 9998  # The default of `checker_url` in the notebook's agents.

if __name__ == "__main__":
    with closing(Checker(pace_s=1, port=PORT, poll_s=0.5)) as checker, suppress(KeyboardInterrupt):
        print(f"The checker is at {checker.url}. Press Ctrl+C to stop it.", flush=True)
        threading.Event().wait()
