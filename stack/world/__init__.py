"""The made-up online shop that the agent looks after, and the database that holds it."""
