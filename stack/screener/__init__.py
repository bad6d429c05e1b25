"""A prompt-guard webhook for the labs.

- server: the word lists and the two routes
"""
