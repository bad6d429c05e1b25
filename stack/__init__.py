"""The systems under study. Each service is a process of its own, and they meet only on the wire."""
