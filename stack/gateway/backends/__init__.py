"""Where a route sends what its policies let through: a plain host, MCP servers or a model.

choice.py                        the weighted choice between a route's backends, and the `host` backend

mcp.py, mcp_settings.py          the `mcp` backend and its keys
mcp_wire.py, mcp_shapes.py       a client's message: its headers, and its `params`
mcp_sessions.py                  sessions
mcp_relay.py, mcp_names.py       several targets as one, under the rules; the names that clients see
mcp_target.py                    MCP towards one server
mcp_replies.py, mcp_errors.py    what the client is sent

model.py, model_apis.py          the `ai` backend, and the two OpenAI APIs that it reads
model_shapes.py, model_texts.py  their keys, and the text in them that guards read
model_stream.py                  response guards on a stream
model_usage.py, costs.py         token counts and prices
tokenizer.py, vocabularies/      the gateway's own count of a prompt
"""
