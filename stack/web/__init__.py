"""The browser client.

- index.html, server: the whole client in one file, served from an origin of its own
"""
