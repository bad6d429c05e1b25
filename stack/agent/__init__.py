"""The AgentOps Agent. Start reading at server.py, which puts the parts together, then loop.py."""
