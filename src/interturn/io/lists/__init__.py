"""Lists that people keep in spreadsheets: their rows, and the nameplates in them."""
