"""What the pointer decoder does differently for the typed notations, `python` and `json`."""
