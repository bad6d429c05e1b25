"""The traffic, logs, metrics, spans and database of a running stack."""
