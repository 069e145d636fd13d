"""`ml_depparser`: from characters to heads, labels and tags."""
