"""Corpora, downloads, the corpus cache, batchers and streams of Docs."""
