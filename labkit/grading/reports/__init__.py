"""Writes the result model out, for gradebooks, for CI and for people."""
