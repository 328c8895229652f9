"""What is known of a motor: its nameplate, its cross-section, and a short in it."""
