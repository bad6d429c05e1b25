"""Ways to look at what the stack did. Join views with `+`.

base, tables, figures   `View`, and its building blocks
http, diff              HTTP exchanges and JSON
history, timeline       an A2A task and its events
sequence, waterfall     traffic and spans
source                  a file of the installed stack
browser                 views in which the learner's browser sends requests
"""

from labkit.views.base import View, card, code, folded, heading, prose, side_by_side, stacked, text
from labkit.views.browser import web_client
from labkit.views.diff import json_diff
from labkit.views.figures import figure
from labkit.views.history import history
from labkit.views.http import exchange, json_block, status_runs
from labkit.views.sequence import sequence
from labkit.views.source import source
from labkit.views.tables import facts, table
from labkit.views.timeline import timeline
from labkit.views.waterfall import waterfall

__all__ = [
    "View", "card", "code", "exchange", "facts", "figure", "folded", "heading", "history", "json_block",
    "json_diff", "prose", "sequence", "side_by_side", "source", "stacked", "status_runs", "table", "text",
    "timeline", "waterfall", "web_client",
]  # fmt: skip
