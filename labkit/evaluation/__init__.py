"""A black-box evaluation of the agent: it knows only what crosses the wire. See docs/evaluation.md.

cases                reads a file of cases
harness, transports  run a case against a new agent
fold                 turns a task's events into one result
scoring, report      compare a result with its case, and print the scores
"""
