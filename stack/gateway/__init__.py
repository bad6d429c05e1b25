"""A small gateway that reads agentgateway v1.4.1's YAML and answers as it does. See docs/gateway.md.

A request passes through downstream.py, routing.py, policies/, backends/ and upstream.py, in that order.
"""
