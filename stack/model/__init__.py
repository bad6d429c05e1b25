"""A deterministic fake language model, behind the OpenAI wire formats.

- server, calls: the HTTP routes, and the log of calls
- chat, responses, wire, conversation: the two API formats, and what they share
- planner, subjects, answers: the next step, what a question is about, and the answer's text
- matching: the choice of a tool that the planner does not know
- scripts: the faults that a lab can ask for
"""
