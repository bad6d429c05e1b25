"""One module or package for each lab: its questions, and the checks that judge its exercises.

Each has a `LAB`, and is named as its notebook is: `5.3_a2a_gateway.ipynb` uses `a2a_gateway`.
Labs use `stack.launcher`, and nothing else from `stack`.
"""
