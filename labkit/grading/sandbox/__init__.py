"""Starts the processes that run and judge a submission, confines them, and watches their limits."""
