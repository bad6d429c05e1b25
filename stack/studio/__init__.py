"""An app that speaks the HTTP dialect of Agent Studio, and leaves its safety to whoever publishes it."""
