"""The pointer decoder and its encoder, in plain PyTorch."""
