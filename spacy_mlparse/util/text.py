"""Normalising text."""

import unicodedata


def fold(form: str) -> str:
    return unicodedata.normalize("NFC", form.lower())
