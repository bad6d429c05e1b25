"""One module for each lab: its questions, and the checks that judge its exercises."""
