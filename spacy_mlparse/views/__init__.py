"""Parses, scores and learning curves as HTML that needs no script and no network."""
