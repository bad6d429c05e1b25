"""What runs inside the sandbox's processes.

- `serve`: the entry point, and the channel to the grader.
- `learner`, `ipython_kernel`: run a learner's cells.
- `judge`: runs the checks, in another process.
- `warm`: the imports that the warm parent does before it forks.
"""
