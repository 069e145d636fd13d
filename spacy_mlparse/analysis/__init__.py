"""What `mlparse inspect` shows of a trained pipeline."""
