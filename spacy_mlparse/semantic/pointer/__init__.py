"""The pointer decoder, which reads raw questions and copies names out of them."""
