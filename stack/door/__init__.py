"""An A2A endpoint with no model and no memory, which promises only what it does.

- register, card: the capabilities, and the agent card that is derived from them
- jsonrpc: A2A without the SDK
- server: the A2A, MCP and REST routes
"""
