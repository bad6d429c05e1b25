"""A lab as it runs inside a kernel, and the records that it leaves behind.

session                          the `lab` object
lab_stack, predictions, checks   its parts: the stack and client; questions and reveals; checks and summary
panels, widgets, outputs         what it displays
progress                         the outputs that are drawn from the ledger alone
ledger, passes                   locked predictions and passed exercises, kept in the workspace
kernel, imports                  the changes that a lab makes to its kernel; Stop waits for an import
saved, statements                read a saved notebook and its code without running it
"""
