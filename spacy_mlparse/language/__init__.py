"""What makes a network multilingual: language detection, and parts for each language."""
