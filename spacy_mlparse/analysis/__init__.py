"""What `mlparse inspect` and the evaluation report compute."""
