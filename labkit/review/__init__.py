"""Asks a learner's wrong predictions again, with other values. It earns no marks, and writes to no ledger.

page       the `lab` object of review.ipynb, which `panels` draws
agenda     what to ask next
mistakes   finds the predictions that a learner saw were wrong
queue      the tries so far, kept in the workspace
variants   a question with other values, read from the file beside its lab
sections   the cells of a lab that one question needs
runner     runs a variant against a new stack, in a process of its own: `worker`
"""
