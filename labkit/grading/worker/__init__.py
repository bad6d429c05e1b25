"""What runs inside those processes: a learner's cells in one, and the judge in another."""
