"""The two MCP servers.

- reads, server: the six tools that read the world, and their service
- changes: a second, smaller server of change records
- hosting: what both servers share
"""
