"""The training driver: presets, the loop, and safe saves."""
