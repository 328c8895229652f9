"""The verbs that train, score and show models."""
