"""A black-box evaluation of an agent: it knows only what crosses the wire. See docs/evaluation.md.

cases                reads a file of cases
harness, transports  run a case against a new agent of ours
remote, starter      run cases against any agent, with the probe's client, and draft cases from its card
fold                 turns a task's events into one result
scoring              compares a result with its case
report, junit        the scores as lines, as JSON and as JUnit XML
"""
