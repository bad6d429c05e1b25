"""The browser client: one HTML file, served from an origin of its own."""
