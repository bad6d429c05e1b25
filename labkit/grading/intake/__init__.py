"""Finds who handed in what. Nothing here runs a submission or unpacks one onto the disk."""
