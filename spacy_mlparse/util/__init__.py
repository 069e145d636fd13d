"""Errors, files, language codes and other helpers that know nothing of parsing."""
