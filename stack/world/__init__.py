"""The made-up online shop that the agent looks after.

- database, schema.sql, seed.sql: the SQLite file, its tables and its first rows
- records: look up a service or an incident
"""
