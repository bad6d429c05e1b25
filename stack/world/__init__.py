"""The made-up online shop that the agent looks after.

- database, schema.sql, seed.sql: the SQLite file, its tables and its first rows
- store.sql: the tables for an agent's tasks and sessions
- records: look up a service or an incident
"""
