"""Where a route sends what its policies let through: a plain host, MCP servers or a model."""
