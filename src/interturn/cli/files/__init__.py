"""The verbs that look into a file, or rewrite it."""
