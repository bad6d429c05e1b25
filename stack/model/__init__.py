"""A deterministic stand-in for a language model, behind the OpenAI wire formats."""
