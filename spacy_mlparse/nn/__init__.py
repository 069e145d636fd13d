"""Layers, optimisers and tensor helpers."""
