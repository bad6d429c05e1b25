"""Where a route sends what its policies let through: a plain host, MCP servers or a model.

choice.py                 the weighted choice between a route's backends, and the `host` backend
mcp.py, mcp_settings.py   the `mcp` backend and its keys
mcp_wire.py               MCP towards the client
mcp_target.py             MCP towards one server
model.py, model_apis.py   the `ai` backend, and the two OpenAI APIs that it reads
model_stream.py           response guards on a stream
model_usage.py, costs.py  token counts and prices
"""
