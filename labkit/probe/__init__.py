"""What the labs teach, as a check of any A2A endpoint. docs/probe.md lists the findings.

run                            `probe`, which runs the checks in order
discovery, card, signatures    checks of the agent card
access, browsers               checks of authentication and CORS
messages, streams              checks that send real messages
interfaces, target, transport  the bounded client: A2A calls, the endpoint, and the limits
catalog, results, report       each kind of finding, what a check gives, and how it is shown
addresses                      compares URLs
"""

from labkit.probe.report import Report
from labkit.probe.run import probe

__all__ = ["Report", "probe"]
