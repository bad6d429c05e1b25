"""The protocols as a client sees them. Nothing here knows about labs or notebooks.

client         an httpx client for a stack, a client for one agent, and the bearer header
a2a, replies   A2A's bodies; and readers of a reply that may be a stream, a refusal or malformed
mcp, chat      requests and replies of MCP, and of a model's chat API
sse, cors      server-sent events, and what a browser does with a cross-origin request
cards, magp    agent cards and their signatures, and signed requests to the guard
scenes         tasks that are still running, for labs that crash, cancel or reconnect to them
"""
