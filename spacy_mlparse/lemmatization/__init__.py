"""Lemmas for syntactic words, by choosing among spaCy's edit trees."""
