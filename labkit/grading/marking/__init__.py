"""Decides which cells to run, has their answers judged, and turns the outcome into marks."""
