"""The field equation and the circuits, stepped through time."""
