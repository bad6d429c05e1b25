"""The protocols as a client sees them. Nothing here knows about labs or notebooks."""
