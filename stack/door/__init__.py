"""An A2A endpoint with no model and no memory, which promises only what it does."""
