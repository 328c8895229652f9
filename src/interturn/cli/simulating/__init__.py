"""The verbs that make recordings."""
