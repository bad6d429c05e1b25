"""The autograder that Gradescope runs: `bundle` builds its zip, and `run` grades one submission there."""
