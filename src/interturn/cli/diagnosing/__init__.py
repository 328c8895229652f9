"""The verbs that judge recordings."""
