"""Streams of Docs from and to files, for the command line."""
