"""A motor's cross-section as triangles, and where its coils lie in them."""
