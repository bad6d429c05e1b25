"""What a running stack did.

traffic     the requests that flowed during a recording
telemetry   the gateway's metrics and access log, and every service's spans, as rows or DataFrames
database    queries of the agent's database
"""
