"""Finds who handed in what. Nothing here runs a submission or unpacks one onto the disk.

- `files`: folders and zips as lists of files.
- `students`, `owners`: which files belong to which student.
- `roster`, `returning`: what a roster and an earlier run say about the students.
- `work`, `notebooks`, `companions`: one student's attempts, their cells, and the files that those use.
"""
