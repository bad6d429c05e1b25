"""From submissions to marks.

`intake` finds each student's notebooks, `marking` decides what to run and what it earned, `sandbox`
starts and watches the processes, `worker` is what runs in them, and `reports` writes the results.
`batch` joins them.
"""
