"""An app that speaks the HTTP dialect of Agent Studio, and leaves its safety to whoever publishes it.

- server: the routes
- manifest, tasks, messages: one endpoint each
- model: the calls to the model
"""
