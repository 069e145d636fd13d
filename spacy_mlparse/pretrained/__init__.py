"""The models that ship in the package. README.md is their model card."""

from .loading import load

__all__ = ["load"]
