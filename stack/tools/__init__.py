"""The MCP servers: six reads of the world, and a second, smaller server of change records."""
