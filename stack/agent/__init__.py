"""The AgentOps Agent. Start reading at server.py, then loop.py and writes.py.

- server, specialist_server, app, settings, card: how the agent and the specialist start
- admission, bindings, json_limits, handler: from an HTTP request to an A2A operation
- runner, record, tasks, failures: a task's work, its events, its storage and its errors, in any replica
- loop, meter, sessions: the agent loop, its limits and its conversation history
- model, completions, reads, specialist, outbound: calls to the model, the MCP tools and the specialist
- writes, parts: the tools that need approval, and the A2A parts that carry calls and approvals
"""
