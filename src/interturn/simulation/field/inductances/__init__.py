"""Inductance tables from a field solution, and the quick model that runs on them."""
