"""The folder in which a learner works.

folder                   writes, updates and resets its labs
cells, merge, reset      match a learner's cells to the lab's, and update or reset them
manifest, ownership      what labkit wrote there, and whether it wrote it in this very folder
start_page, jupyterlab   the list of labs, and opening the workspace
"""
