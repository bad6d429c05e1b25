"""The browser client. It has no build step.

- index.html, page.js: the forms
- conversation.js: the state of a task, and how it is found again after a cut
- transcript.js: the lines that are shown
- agent.js, http.js: A2A in both versions, and the requests beneath it
- server: serves these files from an origin of its own
"""
