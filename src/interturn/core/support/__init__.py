"""Files, connections, and values as people write them."""
