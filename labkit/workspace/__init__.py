"""The folder in which a learner works.

update, folder           bring all of it up to date; write, update and reset each lab
choice, links            which labs it has; no link leads to any other
handout, git_ignore      what travels from an instructor to a student, and what must not
cells, merge, reset      match a learner's cells to the lab's, and update or reset them
manifest, ownership      what labkit wrote there, and whether it wrote it in this very folder
kept, trust              the copies from before a reset or an update; Jupyter's trust in a changed notebook
resume                   which cells bring a lab back to where the learner was
start_page, jupyterlab   the list of labs; opening the workspace, and its buttons
"""
