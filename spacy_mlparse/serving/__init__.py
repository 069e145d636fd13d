"""The server of `mlparse serve`."""
