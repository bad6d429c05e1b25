"""Starts the processes that run and judge a submission, confines them, and enforces their limits.

- `choice`: picks `bubblewrap` if it works here, and otherwise `spawned`, which has no isolation.
- `zygote`, `namespaces`: the warm parent inside bubblewrap, and how it isolates each fork.
- `process`, `limits`: one worker process, and what it may use.
"""
