"""The semantic parser in plain PyTorch."""
