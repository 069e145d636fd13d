"""Parsing on Ray Data."""

from .parser import BatchParser

__all__ = ["BatchParser"]
