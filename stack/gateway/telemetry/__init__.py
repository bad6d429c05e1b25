"""The evidence that a request leaves: a log line, counters and a span.

recorder.py                            describes a finished request once
access_log.py, metrics.py, spans.py    each record that description
pages.py                               serves the counters, and readiness
settings.py                            `config.logging`, `config.tracing` and `frontendPolicies`
"""
