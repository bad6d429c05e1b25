"""A black-box evaluation of the agent: it knows only what crosses the wire. See docs/evaluation.md."""
