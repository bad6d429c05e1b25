"""Finds the unsafe settings that the labs teach, in any agentgateway config. It runs nothing.

- run, report: check one file, and show what was found
- catalog: every finding, with its fix and its lab
- document, routes, expressions: a config's values, the policies in force on each route, and CEL
- access, identity, agents, tools, models, process: the checks
"""

from labkit.lint.report import Report
from labkit.lint.run import lint, lint_text

__all__ = ["Report", "lint", "lint_text"]
