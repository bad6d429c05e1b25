"""Decides which cells to run, has their answers judged, and turns the results into marks.

- `marker`, `scoring`: one student's row for one lab, and its points.
- `runner`, `plan`, `cache`: run a notebook, without the cells and the runs that are not needed.
- `notebook_run`, `findings`: the rule by which an exercise passes, and the result of a run.
- `learner_client`, `judge_client`: talk to the two worker processes.
"""
