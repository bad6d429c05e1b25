"""The folder in which a learner works."""
