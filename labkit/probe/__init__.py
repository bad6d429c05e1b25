"""What the labs teach, as a check of any A2A endpoint. docs/probe.md lists the findings."""

from labkit.probe.report import Report
from labkit.probe.run import probe

__all__ = ["Report", "probe"]
