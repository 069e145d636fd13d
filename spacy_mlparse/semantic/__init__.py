"""`ml_semparser`: from questions to logical forms."""
