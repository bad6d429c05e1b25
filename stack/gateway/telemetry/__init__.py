"""The evidence that a request leaves: a log line, counters and a span."""
