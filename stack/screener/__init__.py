"""A prompt-guard webhook for the labs."""
