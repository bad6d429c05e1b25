"""A prompt-guard webhook for the labs.

- server: the service. Its word lists and its two routes are in stack/protocols/guard_webhook.py
"""
