"""The dependency parser in plain PyTorch."""
