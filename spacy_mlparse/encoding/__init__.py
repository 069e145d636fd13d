"""Pretrained knowledge of words: static subword vectors, and a frozen transformer."""
