"""Starts a lab, and tests it. The bundled labs and an instructor's own are held to the same rules.

scaffold, template/       `labkit new-lab`, and the lab that it copies
suite                     `labkit test-lab`: which rules run, and in which order
shape, exercises          rules for the notebook's cells, and for the checks
editions, reveals         rules for the notebook run from the top, and for one question at a time
variants                  rules for what the review asks
draft, key, problems      the lab under test, its solution file, and what a rule reports
near_misses, leaks        small edits of a solution; secrets in an output
shell, time_limit         run an author's code in this process, and stop it
"""
