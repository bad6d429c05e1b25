"""Protocols that both packages speak."""
