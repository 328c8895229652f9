"""The verbs that run until they are stopped, and the trial of their notices."""
