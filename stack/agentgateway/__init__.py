"""Runs the real agentgateway as a service of the stack, with the controls that stack/gateway has.

server.py       loading a config, and restarting for a change that a reload cannot make
program.py      one run of the binary, and what it prints
collector.py    receives its spans
"""
