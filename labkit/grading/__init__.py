"""Turns submissions into marks. Each group imports only from its own group and those below it.

- `batch`, `publish`, `update`, `shards`, `marks_file`: grade a class, and add its marks to a folder.
  `rescore` gives stored marks another rubric, and `gradebook` joins the folders of a term.
  `autograder` grades in Gradescope's container. `submit` and `self_check` pack and try a learner's work.
  `workflows` writes GitHub Actions workflows.
- `marking`: decides which cells to run, and what they earn. `reports`: writes the results.
- `intake`: finds each student's notebooks. `rubric`: which labs count, and for how much.
  `adjustments_file`: the marks that a person gives.
- `sandbox`: starts and limits the processes. `worker`: what runs in them.
- `lms`: Canvas, Moodle and Gradescope.
- `results`: the result model. It is made of `marks`, `adjustments`, `deadline`, `standing` and `reveals`.
  `lines`: a result as test cases. `labs`: the labs that can be graded.
- `tables`, `times`, `names`, `text`: CSV files, dates, students' names, and text for reports.
"""
